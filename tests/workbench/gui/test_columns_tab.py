"""Column types, roles, binning and category merging on the Columns tab."""

from itertools import groupby

import pytest

from tests.workbench.gui.gui_support import (
    get_feature_names,
    get_row_texts,
    get_training_samples,
    write_farm_csv,
)

HISTOGRAM_BAR_COLOR = "#4a97c4"


@pytest.fixture(autouse=True)
def open_farm_file(driver, tmp_path):
    driver.drop_files(write_farm_csv(tmp_path / "a.csv"))


def select_column(driver, name):
    """Click the row of the column `name`, and return the column editor."""
    panel = driver.window.columns_panel
    column_names = [column.name for column in driver.document.training_table.columns]
    driver.show_tab(panel)
    driver.click_row(panel.table_view, column_names.index(name))
    return panel.column_editor


def count_histogram_bars(view, row):
    image = view.viewport().grab(view.visualRect(view.model().index(row, 4))).toImage()
    scan_line = [image.pixelColor(x, image.height() // 2).name() for x in range(image.width())]
    return sum(color == HISTOGRAM_BAR_COLOR for color, _ in groupby(scan_line))


def test_table_shows_types_roles_missing_counts_and_histograms(driver):
    document = driver.document
    view = driver.window.columns_panel.table_view
    editor = select_column(driver, "farm")
    identifier_note = "It looks like a row number or identifier"
    assert get_row_texts(view, 0)[2:] == ["Ignored", "0", "", identifier_note]
    assert get_row_texts(view, 1) == ["age", "Numeric", "Predictor", "1", "", "20 to 69"]
    assert count_histogram_bars(view, 2) == 4

    driver.select_item(editor.role_combo, "Group")
    assert get_row_texts(view, 3)[2] == "Group"
    assert "'farm' kept whole" in driver.method_text

    driver.select_item(select_column(driver, "zone").role_combo, "Weight")
    assert get_training_samples(driver).weights.max() == 4

    driver.select_item(select_column(driver, "n").role_combo, "Predictor")
    input_names = [column.name for column in document.context.dataset.input_columns]
    assert input_names == ["n", "age", "soil"]

    driver.select_item(select_column(driver, "soil").role_combo, "Target")
    assert len(document.context.dataset.class_names) == 4
    assert get_row_texts(view, 3)[2] == "Group"


def test_column_settings_survive_a_target_change_and_a_concurrent_edit(driver):
    editor = select_column(driver, "age")
    driver.select_item(editor.role_combo, "Ignored")
    for target in ("soil", "ill"):
        driver.select_item(driver.window.sidebar.data_panel.target_combo, target)
    assert "age" not in get_feature_names(driver)

    for name in ("farm", "zone"):  # The second edit arrives while the first reloads the file.
        editor.show_column(driver.document.training_table.get_column(name))
        editor.column_type_combo.value_selected.emit("category")
    driver.wait_until_idle()
    assert {"farm = 3", "zone = 3"} < set(get_feature_names(driver))


def test_binning_merging_pooling_and_dropping_rows_apply_to_the_model(driver):
    panel = driver.window.columns_panel
    editor = select_column(driver, "age")
    driver.select_item(editor.bins_combo, "3 of")
    assert sum("age" in name for name in get_feature_names(driver)) == 3
    driver.select_item(editor.bins_combo, "At my own")
    driver.type_text(editor.bin_edges_edit, "30, 45.5")
    assert get_feature_names(driver)[:3] == ("age < 30", "30 ≤ age < 45.5", "age ≥ 45.5")

    select_column(driver, "soil")
    for row in (0, 1):
        driver.click_row(editor.level_list, row)
    driver.click_widget(editor.merge_button)
    assert "soil = clay + loam" in get_feature_names(driver)
    assert editor.level_list.count() == 3

    driver.select_item(panel.rare_categories_combo, "Pool under 50")
    assert not any("soil" in name for name in get_feature_names(driver))

    driver.select_item(panel.rare_categories_combo, "Keep each")
    driver.click_widget(editor.unmerge_button)
    driver.select_item(panel.missing_values_combo, "Drop")
    assert "soil = loam" in get_feature_names(driver)
    assert len(get_training_samples(driver)) == 79

    driver.select_item(select_column(driver, "age").column_type_combo, "Categorical")
    assert "age = 20" in get_feature_names(driver)
