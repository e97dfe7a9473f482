"""The statistics of a case, hypotheses on them, and (α,γ) clusterability. No verdict depends on any of it."""
