"""Exact optima, the Γ check and verdicts: the only place that makes a case."""
