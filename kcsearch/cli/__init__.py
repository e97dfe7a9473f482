"""The command line: a thin skin on the package. Commands import what they need when they run."""

import pkgutil
from importlib import import_module

from kcsearch.cli.common import main

for _module in pkgutil.iter_modules(__path__):
    import_module(f"{__name__}.{_module.name}")

__all__ = ["main"]
