"""The wording of the headline for unbiased, biased and training-set estimates."""

import re

from tests.support import make_gaussian_classes, write_csv
from tests.workbench.gui.gui_support import attach_test_file


def test_headline_promises_an_error_rate_only_for_an_unbiased_estimate(driver):
    driver.open_example("xor")
    driver.run_search()
    assert re.match(r"Expect about \d+ errors? in [\d,]+ new cases", driver.headline_text)

    driver.type_parameter("C", 3)
    assert re.match(r"Tuning score: \d+ errors? in [\d,]+ cases", driver.headline_text)

    driver.trigger_menu_action("Select the errors on unseen rows")
    driver.trigger_menu_action("Exclude the selected rows")
    assert re.match(r"On edited rows: \d+ errors? in [\d,]+ cases", driver.headline_text)


def test_training_file_used_as_test_file_gives_a_training_error(driver, tmp_path, monkeypatch):
    path = write_csv(tmp_path / "rows.csv", *make_gaussian_classes())
    driver.drop_files(path)
    attach_test_file(driver, path, monkeypatch)
    driver.show_test_result()
    assert driver.headline_text.startswith("Training error")
