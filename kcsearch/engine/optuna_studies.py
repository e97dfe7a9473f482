"""Making an Optuna study without a line in the host program's log."""

from typing import Any

import optuna


def new_study(**options: Any) -> optuna.Study:
    """A study that maximizes. Optuna announces each new one, and a batch makes a dozen."""
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(max(verbosity, optuna.logging.WARNING))
    try:
        return optuna.create_study(direction="maximize", **options)
    finally:
        optuna.logging.set_verbosity(verbosity)
