"""The two failures that users see as one line, each with its exit code."""


class InputError(ValueError):
    """Bad usage or input; nothing was changed. Exit code 2.

    Examples
    --------
    >>> import kcsearch
    >>> kcsearch.kmeans([[0], [1]], 3)
    Traceback (most recent call last):
    kcsearch.errors.InputError: k=3 is above the number of points, 2
    """


class RunError(RuntimeError):
    """A failure at run time, such as a full disk or an unreachable cluster. Exit code 4.

    Examples
    --------
    >>> import kcsearch
    >>> try:
    ...     result = kcsearch.solve([0, 1, 10, 11], 2)
    ... except kcsearch.RunError as error:
    ...     print("try again:", error)
    >>> result.proven
    True
    """
