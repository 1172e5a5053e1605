"""Simulated datasets for applications whose real data cannot be distributed."""

from dataclasses import replace

import numpy as np

from svm_engine.core.array_types import Array
from svm_engine.data.table import Column, DataSplits, Table
from svm_engine.datasets.array_tables import (
    make_categorical_column,
    make_example_table,
    make_numeric_columns,
)

_NO_YES_LEVELS = ("no", "yes")
_WORDS_BY_CLASS = (
    "lunch tomorrow meeting home sorry thanks train dinner late mum",
    "win prize free claim urgent cash offer voucher reply winner",
)
_NEUTRAL_WORDS = "the you to a now call your today for is we please and at this get have just on me"


def _sample_bernoulli(log_odds: Array, rng: np.random.Generator) -> Array:
    return log_odds > rng.logistic(size=log_odds.size)


def make_pump_example() -> DataSplits:
    """Generate pump readings whose faults are outliers jointly, but in neither predictor alone."""
    rng = np.random.default_rng(0)
    row_count = 420
    fault_mask = np.arange(row_count) % 21 == 0
    load = rng.uniform(20, 100, row_count)
    load[fault_mask] = rng.uniform(30, 70, fault_mask.sum())
    noise = rng.normal(0, 2, row_count)
    overheating = rng.uniform(12, 25, row_count) * fault_mask
    temperature = 35 + 0.005 * load**2 + noise + overheating
    input_columns = make_numeric_columns(
        {"load (%)": load.round(), "temperature (°C)": temperature.round(1)}
    )
    target_column = make_categorical_column("state", fault_mask, ("sound", "faulty"))
    return DataSplits(make_example_table("Pump (synthetic)", *input_columns, target_column))


def make_marketing_example() -> DataSplits:
    """Generate purchases from a logit model of brand choice."""
    rng = np.random.default_rng(0)
    row_count = 800
    price, competitor_price = rng.normal([[2.4], [2.2]], [[0.35], [0.2]], (2, row_count)).round(2)
    is_displayed, is_advertised, is_loyal = rng.random((3, row_count)) < [[0.2], [0.15], [0.4]]
    child_count = rng.integers(0, 4, row_count)
    log_odds = (
        4 * (competitor_price - price) + 0.9 * is_displayed + 0.6 * is_advertised + 1.2 * is_loyal
    )
    columns = (
        *make_numeric_columns(
            {"our price": price, "rival price": competitor_price, "children": child_count}
        ),
        make_categorical_column("on display", is_displayed, _NO_YES_LEVELS),
        make_categorical_column("in the leaflet", is_advertised, _NO_YES_LEVELS),
        make_categorical_column("bought ours last time", is_loyal, _NO_YES_LEVELS),
        make_categorical_column("bought", _sample_bernoulli(log_odds, rng), ("rival", "ours")),
    )
    return DataSplits(make_example_table("Brand choice (synthetic)", *columns))


def make_clinics_example() -> DataSplits:
    """Generate a dataset shift: only the test set has young patients, whose marker is higher."""
    rng = np.random.default_rng(0)
    row_count = 400

    def sample_clinic(name: str, min_age: int) -> Table:
        age = rng.integers(min_age, 81, row_count)
        marker = rng.normal(size=row_count)
        pressure = rng.normal(130, 15, row_count)
        age_offset = 2.5 * np.clip((50 - age) / 20, 0, 1)
        has_complication = _sample_bernoulli(3.5 * marker + 0.04 * (pressure - 130) - 1, rng)
        input_columns = make_numeric_columns(
            {"age": age, "marker": (5 + marker + age_offset).round(2), "pressure": pressure.round()}
        )
        target_column = make_categorical_column("complication", has_complication, _NO_YES_LEVELS)
        return make_example_table(name, *input_columns, target_column)

    training = sample_clinic("Clinic A (synthetic)", min_age=50)
    test = sample_clinic("Clinic B", min_age=18)
    return DataSplits(training, test=test)


def make_seizure_example() -> DataSplits:
    """Generate log band powers of EEG windows, with a random offset per recording."""
    rng = np.random.default_rng(0)
    recording_count = 30
    recording_indices = np.arange(recording_count).repeat(30)
    preictal_mask = recording_indices % 3 == 0
    effects = {"0.5–4 Hz": -0.2, "4–8 Hz": 0.4, "8–13 Hz": -0.3, "13–30 Hz": 0.7, "30–47 Hz": 1.0}
    log_powers = {}
    for band_index, (band, effect) in enumerate(effects.items()):
        offsets = rng.normal(0, 0.2, recording_count)[recording_indices]
        noise = rng.normal(0, 0.6, recording_indices.size)
        values = 3 - 0.5 * band_index + effect * preictal_mask + offsets + noise
        log_powers[f"log power {band}"] = values.round(3)
    recording_names = [f"r{index + 1:02}" for index in range(recording_count)]
    group_column = make_categorical_column("recording", recording_indices, recording_names)
    target_column = make_categorical_column(
        "window", preictal_mask, ("far from a seizure", "before a seizure")
    )
    table = make_example_table(
        "EEG windows (synthetic)", group_column, *make_numeric_columns(log_powers), target_column
    )
    return DataSplits(replace(table, group_column=group_column.name))


def make_fraud_example() -> DataSplits:
    """Generate orders of which half are fraudulent, as in a case-control sample."""
    rng = np.random.default_rng(0)
    y = np.arange(1200) % 2
    amount = rng.lognormal(4 + 0.9 * y, 0.7).round(2)
    account_age = rng.lognormal(5.5 - 2.2 * y, 1.1).round()
    input_columns = make_numeric_columns(
        {
            "amount ($)": amount,
            "account age (days)": account_age,
            "cards tried": 1 + rng.poisson(0.15 + 1.5 * y),
            "address match (%)": (100 * rng.beta(9 - 6 * y, 1.2 + 1.8 * y)).round(),
        }
    )
    class_names = ("good", "fraud")
    rule_column = make_categorical_column(
        "old rule", (amount > 100) & (account_age < 90), class_names
    )
    target_column = make_categorical_column("order", y, class_names)
    return DataSplits(
        make_example_table("Orders (synthetic)", *input_columns, rule_column, target_column)
    )


def make_spam_example() -> DataSplits:
    """Generate messages of six neutral words and three that mostly indicate the class."""
    rng = np.random.default_rng(0)
    spam_mask = np.arange(400) % 3 == 0
    class_vocabularies = [words.split() for words in _WORDS_BY_CLASS]
    neutral_vocabulary = _NEUTRAL_WORDS.split()

    def sample_class_word(class_index: int) -> str:
        if rng.random() < 0.12:
            class_index = 1 - class_index
        return rng.choice(class_vocabularies[class_index])

    def sample_message(class_index: int) -> str:
        class_words = [sample_class_word(class_index) for _ in range(3)]
        return " ".join(rng.permutation([*class_words, *rng.choice(neutral_vocabulary, 6)]))

    messages = [sample_message(int(is_spam)) for is_spam in spam_mask]
    texts, codes = np.unique(messages, return_inverse=True)
    text_column = Column(
        name="message", column_type="text", values=codes.astype(float), levels=tuple(texts.tolist())
    )
    target_column = make_categorical_column("kind", spam_mask, ("wanted", "spam"))
    return DataSplits(make_example_table("Messages (synthetic)", text_column, target_column))
