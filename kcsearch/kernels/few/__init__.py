"""Kernels for many restarts of Hartigan's method on few points, in float32."""
