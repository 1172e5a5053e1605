"""Registry of the formulation class for each model in `config/model_specs.py`."""

from svm_engine.core.progress import ProgressMonitor
from svm_engine.parallel.solver_options import SolverOptions
from svm_engine.svm.base import BinaryModel
from svm_engine.svm.instance_based import DECISION_FUNCTIONS, InstanceBasedFormulation
from svm_engine.svm.least_squares import LSSVMFormulation
from svm_engine.svm.svc import (
    CSVCFormulation,
    HardMarginFormulation,
    NuSVCFormulation,
    OneClassFormulation,
)
from svm_engine.svm.svr import EpsilonSVRFormulation, NuSVRFormulation


class HardSupportHyperplanesFormulation(InstanceBasedFormulation):
    """Hard support hyperplanes, which require separable classes. A hard-margin fit tests that."""

    def solve(self, solver_options: SolverOptions, monitor: ProgressMonitor) -> None:
        super().solve(solver_options, monitor)
        hard_margin = HardMarginFormulation(
            self.matrix, self.row_indices, self.y, self.weights, self.params
        )
        hard_margin.solve(solver_options, monitor)
        self.status = hard_margin.status


FORMULATIONS: dict[str, type[BinaryModel]] = {
    "c-svc": CSVCFormulation,
    "nu-svc": NuSVCFormulation,
    "hard-margin": HardMarginFormulation,
    "ls-svm": LSSVMFormulation,
    **dict.fromkeys(DECISION_FUNCTIONS, InstanceBasedFormulation),
    "hard-support-hyperplanes": HardSupportHyperplanesFormulation,
    "epsilon-svr": EpsilonSVRFormulation,
    "nu-svr": NuSVRFormulation,
    "ls-svr": LSSVMFormulation,
    "one-class": OneClassFormulation,
}
HARD_MARGIN_MODELS = ("hard-margin", "hard-support-hyperplanes")
