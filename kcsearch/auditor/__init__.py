"""Tests of other k-means implementations."""
