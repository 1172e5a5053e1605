"""Regenerate the manual's screenshots: python -m tests.workbench.gui.screenshots"""

import os
import tempfile

from PySide6.QtWidgets import QApplication

from tests.support import REPOSITORY_ROOT
from tests.workbench.gui.window_driver import WindowDriver, process_pending_events

IMAGE_DIRECTORY = REPOSITORY_ROOT / "docs" / "images"


def iter_scenes(driver):
    """Set the window up for each screenshot, and yield the stem of its file name."""
    window = driver.window
    card = window.model_page.boundary_card
    yield "welcome"

    driver.open_example("breast-cancer")
    driver.click_widget(window.example_hint_panel.dismiss_button)
    driver.run_search()
    yield "window"

    driver.show_tab(window.evaluation_panel)
    driver.click_row(window.evaluation_panel.confusion_table, 1, 0)
    yield "evaluation"

    driver.trigger_menu_action("XOR")
    driver.show_tab(window.demos_panel)
    frame_slider = window.demos_panel.feature_map_card.frame_slider
    frame_slider.setValue(frame_slider.maximum())
    yield "demonstrations"

    driver.trigger_menu_action("Digits: 5 against 8")
    driver.show_tab(window.images_panel)
    yield "digits"

    driver.trigger_menu_action("The role of C")
    driver.trigger_menu_action("Dark")
    for button in (card.slack_checkbox, card.pin_button, card.tool_buttons["select"]):
        driver.click_widget(button)
    driver.type_parameter("C", 0.05)
    driver.drag_in_plot(card.plot, (0.6, 0.9), (2.3, 2.3))
    yield "exploring"


def save_screenshots(output_directory):
    driver = WindowDriver(size=(1200, 660))
    for name in iter_scenes(driver):
        process_pending_events()
        driver.wait_until_idle()  # A resized plot requests a redraw.
        driver.window.grab().save(str(output_directory / f"{name}.png"))
    driver.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as state_directory:
        # An empty state directory keeps the developer's recent projects out of the screenshots.
        os.environ["SVM_WORKBENCH_STATE"] = state_directory
        application = QApplication([])
        save_screenshots(IMAGE_DIRECTORY)
