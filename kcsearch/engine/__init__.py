"""Searches: the only home of Optuna and Ray."""
