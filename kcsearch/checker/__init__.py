"""The one trusted file, `check.py`. It imports nothing of ours."""
