"""A shortcut for the tests that run a method comparison."""

from svm_engine.comparison.method_comparison import compare_models
from svm_engine.config.analysis_config import AnalysisConfig
from svm_engine.core.progress import ProgressMonitor
from svm_engine.pipeline.analysis_pipeline import AnalysisPipeline


def run_comparison(tables, roles, **options):
    """Return the comparison's entries by name, and its training context."""
    pipeline = AnalysisPipeline()
    config = AnalysisConfig(roles=roles, **options)
    context = pipeline.build_context(tables, config)
    comparison = compare_models(pipeline, context, config, ProgressMonitor(), lambda _: None)
    return {entry.name: entry for entry in comparison.entries}, context
