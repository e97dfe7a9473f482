"""The two failures that users see as one line, each with its exit code."""


class InputError(ValueError):
    """Bad usage or input; nothing was changed. Exit code 2."""


class RunError(RuntimeError):
    """A failure at run time, such as a full disk or an unreachable cluster. Exit code 4."""
