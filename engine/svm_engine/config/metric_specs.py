"""The name, label and help text of each performance metric."""

from svm_engine.config.parameters import SCORING_METRICS, Choice, index_by_name

# "{}" is a placeholder for the name of the positive class.
METRICS = index_by_name(
    *SCORING_METRICS.values(),
    Choice(
        "weighted-error", "Weighted error",
        "The proportion of all that is at stake which is lost, by your costs and prior "
        "probabilities.",
    ),
    Choice("expected-cost", "Expected cost", "What mistakes cost for each case, on average."),
    Choice("sensitivity", "Sensitivity",
        "Of the true {} cases, the proportion that the model finds."),
    Choice("specificity", "Specificity",
        "Of the cases that are not {}, the proportion that it clears."),
    Choice("ppv", "PPV", "When it predicts {}, how often that is right. Also called precision."),
    Choice("npv", "NPV", "When it does not predict {}, how often that is right."),
    Choice("p-error-rate", "False discovery rate",
        "When it predicts {}, how often that is wrong: 1 - PPV."),
    Choice(
        "n-error-rate", "False omission rate",
        "When it does not predict {}, how often that is wrong: 1 - NPV.",
    ),
    Choice(
        "auc", "AUC",
        "The chance that a {} case scores higher than another case. 0.5 is a coin, 1 perfect.",
    ),
    Choice("rmse", "RMSE", "The typical miss, in the target's units. Large misses count more."),
    Choice("mae", "MAE", "The average miss, in the target's units."),
    Choice("r2", "R²",
        "The proportion of the target's variance that is explained. The mean scores 0."),
)  # fmt: skip

# All other metrics are fractions, and are displayed as percentages.
NON_PERCENT_METRICS = ("expected-cost", "auc", "rmse", "mae", "r2")
# Reported for each class of a multiclass problem.
PER_CLASS_METRICS = ("sensitivity", "specificity", "ppv", "npv")
