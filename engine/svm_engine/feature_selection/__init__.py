"""Feature ranking by univariate tests or by mutual information."""
