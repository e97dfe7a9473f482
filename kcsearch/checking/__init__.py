"""Verdicts on what users bring: their own pairs of point sets, and recorded cases."""
