"""Geometries, Γ-transforms and their refinement: floats that propose candidates."""
