"""The controls that edit the analysis configuration."""
