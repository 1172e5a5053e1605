"""The problems of each section of the solver benchmarks."""

import numpy as np

from tests.benchmarks.datasets import Problem

LINEAR_PARAMS = {"kernel": "linear", "C": 1}

CLASSIFIER_PROBLEMS = [
    Problem("seeds/esl_mixture.csv", "y", {"C": 10, "gamma": 20}, is_held_out=True),
    Problem("guide/heart_scale", params={"C": 1, "gamma": 1 / 13}),
    Problem("guide/svmguide2", params={"C": 2, "gamma": 2}),
    Problem("seeds/wdbc.csv", "diagnosis", {"C": 8, "gamma": 0.5}),
    Problem("seeds/german_credit.csv", "class", {"C": 4, "gamma": 0.05}, is_held_out=True),
    Problem(
        "seeds/german_credit.csv",
        "class",
        {"nu": 0.5, "gamma": 0.05},
        model="NuSVC",
        is_held_out=True,
    ),
    Problem("guide/svmguide3", params={"C": 128, "gamma": 0.125}),
    Problem("bench/dna_train.csv", "Class", {"C": 8, "gamma": 2**-6}, is_held_out=True),
    Problem("guide/svmguide1", params={"C": 2, "gamma": 2}),
    Problem("guide/svmguide1", params={"nu": 0.15, "gamma": 8}, model="NuSVC"),
    Problem("bench/satimage_train.csv", "classes", {"C": 16, "gamma": 4}, is_held_out=True),
    Problem("bench/spambase.csv", "type", {"C": 32, "gamma": 0.5}),
    Problem("bench/spambase.csv", "type", {"kernel": "poly", "gamma": 1, "coef0": 1, "C": 4}),
    Problem("bench/spambase.csv", "type", {"kernel": "sigmoid", "gamma": 0.1, "C": 32}),
    Problem("bench/usps_train.csv.gz", "digit", {"C": 8, "gamma": 2**-5}, is_held_out=True),
    Problem("seeds/mammography.csv", "class", {"C": 32, "gamma": 8}, is_held_out=True),
    Problem("seeds/mnist58_all.csv.gz", "digit", {"C": 10, "gamma": 2**-5}),
    Problem("bench/letter.csv", "lettr", {"C": 16, "gamma": 8}, is_held_out=True),
    Problem("bench/a9a.gz", params={"C": 1, "gamma": 0.05}),
    Problem("bench/w8a.gz", params={"C": 8, "gamma": 0.05}),
    Problem("bench/ijcnn1.gz", params={"C": 32, "gamma": 2}),
    Problem("bench/shuttle.csv.gz", "Class", {"C": 128, "gamma": 8}, is_held_out=True),
    Problem("curved", params={"C": 4, "gamma": 0.1}, is_held_out=True),
]

FORMULATION_PROBLEMS = [
    Problem("seeds/iris.csv", "species", {"gamma": 1}),
    Problem("150_classes", params={"gamma": 2}),
    Problem("sinc", params={"gamma": 22}, model="SVR"),
    Problem("sinc", params={"gamma": 22}, model="NuSVR"),
    Problem("bench/concrete.csv", "strength", {"C": 16, "gamma": 2}, model="SVR"),
    Problem("bench/concrete.csv", "strength", {"C": 16, "gamma": 2}, model="NuSVR"),
    Problem("messy/winequality-red.csv", "quality", {"C": 2, "gamma": 4}, model="SVR"),
    Problem("bench/abalone.csv", "rings", {"C": 8, "gamma": 2}, model="SVR"),
    Problem("bench/abalone.csv", "rings", {"C": 8, "gamma": 2}, model="NuSVR"),
    Problem("seeds/default.csv", "balance", {"gamma": 2}, model="NuSVR", is_held_out=True),
    Problem(
        "bench/california_housing.csv", "median_house_value", {"C": 4, "gamma": 4}, model="SVR"
    ),
    Problem(
        "seeds/heart.csv", "AHD", {"nu": 0.1, "gamma": 0.2}, model="OneClassSVM", is_held_out=True
    ),
    Problem(
        "bench/shuttle.csv.gz",
        "Class",
        {"nu": 0.05, "gamma": 8},
        model="OneClassSVM",
        is_held_out=True,
    ),
    Problem("seeds/wdbc.csv", "diagnosis", {"gamma": 2}, model="hard margin"),
    Problem(
        "bench/usps_train.csv.gz", "digit", {"gamma": 2**-5}, model="hard margin", is_held_out=True
    ),
    Problem("guide/svmguide2", params={"C": 2, "gamma": 2}, model="one-vs-rest", is_held_out=True),
    Problem(
        "bench/satimage_train.csv",
        "classes",
        {"C": 16, "gamma": 4},
        model="one-vs-rest",
        is_held_out=True,
    ),
    Problem("sinc", params={"C": 4, "gamma": 22}, model="least squares"),
    Problem(
        "bench/abalone.csv", "rings", {"C": 8, "gamma": 2}, model="least squares", is_held_out=True
    ),
    Problem("guide/heart_scale", params={"gamma": 1 / 13, "probability": True}),
    Problem(
        "bench/satimage_train.csv",
        "classes",
        {"C": 16, "gamma": 4, "probability": True},
        is_held_out=True,
    ),
    Problem("bench/spambase.csv", "type", {"kernel": "precomputed", "C": 32}),
    Problem("bench/reuters_train.dat.gz", params={"gamma": 0.5}, is_sparse=True),
    Problem("bench/w8a.gz", params={"C": 8, "gamma": 0.05}, is_sparse=True, is_held_out=True),
]

PREDICTION_PROBLEMS = [
    *(problem for problem in FORMULATION_PROBLEMS if problem.model != "NuSVR"),
    Problem("bench/letter.csv", "lettr", {"C": 16, "gamma": 8}),
    Problem("seeds/mnist58_all.csv.gz", "digit", {"C": 10, "gamma": 2**-5}),
]

LINEAR_PROBLEMS = [
    Problem("seeds/wdbc.csv", "diagnosis", LINEAR_PARAMS),
    Problem("seeds/german_credit.csv", "class", LINEAR_PARAMS),
    Problem("bench/reuters_train.dat.gz", params=LINEAR_PARAMS, is_sparse=True),
    Problem("bench/abalone.csv", "rings", LINEAR_PARAMS, model="SVR"),
    Problem("bench/spambase.csv", "type", LINEAR_PARAMS),
    Problem("bench/sector.scale.gz", params=LINEAR_PARAMS, model="one-vs-rest", is_sparse=True),
    Problem("seeds/mnist58_all.csv.gz", "digit", LINEAR_PARAMS),
    Problem("bench/a9a.gz", params=LINEAR_PARAMS, is_sparse=True),
    Problem("bench/w8a.gz", params=LINEAR_PARAMS, is_sparse=True),
    Problem("bench/ijcnn1.gz", params=LINEAR_PARAMS),
    Problem("million", params=LINEAR_PARAMS),
]

QUADRATIC_PARAMS = {"kernel": "poly", "degree": 2, "gamma": 1, "coef0": 1}
EDGE_CASE_PROBLEMS = [
    Problem("guide/svmguide3", params={"C": 2**15, "gamma": 0.125}, variant="C = 32,768"),
    Problem("seeds/esl_mixture.csv", "y", {"C": 1e6, "gamma": 20}, variant="C = 1,000,000"),
    Problem("bench/ijcnn1.gz", params={"C": 2**13, "gamma": 0.5}, variant="C = 8,192"),
    Problem(
        "bench/abalone.csv", "rings", {"C": 2**10, "gamma": 2}, model="SVR", variant="C = 1,024"
    ),
    Problem("seeds/german_credit.csv", "class", {**LINEAR_PARAMS, "C": 100}, variant="C = 100"),
    Problem(
        "seeds/default.csv",
        "student",
        {**LINEAR_PARAMS, "C": 1000},
        variant="C = 1,000",
        is_held_out=True,
    ),
    Problem(
        "seeds/charles_book_club.csv", "Florence", {**QUADRATIC_PARAMS, "C": 1}, is_held_out=True
    ),
    Problem("guide/svmguide3", params={**QUADRATIC_PARAMS, "degree": 3, "C": 100}, variant="cubic"),
    Problem(
        "messy/titanic.tab",
        "survived",
        {"C": 8, "gamma": 0.5},
        variant="24 distinct rows",
        is_held_out=True,
    ),
    Problem("guide/svmguide1", params={"C": 2, "gamma": 2}, variant="rows repeated 8 times"),
    Problem(
        "seeds/german_credit.csv", "class", {"C": 4, "gamma": 0.2}, variant="rows repeated 8 times"
    ),
    Problem("bench/letter.csv", "lettr", {"C": 1024, "gamma": 0.5}, variant="C = 1,024"),
    Problem("bench/spambase.csv", "type", {"C": 32, "gamma": 0.5}, variant="offset by a million"),
    Problem(
        "seeds/wdbc.csv",
        "diagnosis",
        {"C": 8, "gamma": 1e-4},
        variant="feature scales from 1 to 1,000",
    ),
    Problem(
        "bench/a9a.gz", params={"C": 4, "gamma": 0.05}, variant="cache of 50 MB", cache_size=50
    ),
    Problem(
        "seeds/mnist58_all.csv.gz",
        "digit",
        {"gamma": 2**-4},
        variant="cache of 20 MB",
        cache_size=20,
    ),
]

LEAVE_ONE_OUT_PROBLEMS = [
    Problem("seeds/german_credit.csv", "class", {"C": 4, "gamma": 0.05}),
    Problem("guide/svmguide1", params={"C": 2, "gamma": 2}, variant="1,000 rows"),
    Problem("seeds/mnist58_train.csv.gz", "digit", {"C": 10, "gamma": 2**-5}, is_held_out=True),
    Problem(
        "bench/spambase.csv",
        "type",
        {**LINEAR_PARAMS, "C": 8},
        variant="1,000 rows",
        is_held_out=True,
    ),
    Problem(
        "bench/satimage_train.csv",
        "classes",
        {"C": 16, "gamma": 4},
        variant="1,000 rows",
        is_held_out=True,
    ),
    Problem(
        "bench/concrete.csv", "strength", {"C": 4, "gamma": 2}, model="SVR", variant="1,000 rows"
    ),
]

GRID_SEARCH_PROBLEMS = [
    Problem("seeds/iris.csv", "species"),
    Problem("seeds/esl_mixture.csv", "y", is_held_out=True),
    Problem("guide/heart_scale"),
    Problem("guide/svmguide2"),
    Problem("seeds/wdbc.csv", "diagnosis"),
    Problem("seeds/german_credit.csv", "class", is_held_out=True),
    Problem("seeds/mnist58_train.csv.gz", "digit"),
    Problem("guide/svmguide3"),
    Problem("bench/dna_train.csv", "Class", is_held_out=True),
    Problem("guide/svmguide1"),
    Problem("bench/satimage_train.csv", "classes", is_held_out=True),
]

PARAM_GRID = {"C": 2.0 ** np.arange(-5, 16, 2), "gamma": 2.0 ** np.arange(-15, 4, 2)}
