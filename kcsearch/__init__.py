"""Proven counterexamples to k-means consistency.

The public names are listed in `__init__.pyi`. They load on first use, so that a query or a fixture never pays for Ray,
Optuna or Numba.
"""

import lazy_loader

__version__ = "0.3.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
