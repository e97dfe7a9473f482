"""The certificate of one case, given or stored."""

from collections.abc import Callable
from typing import Any

from kcsearch.case import Case
from kcsearch.proof.certificates import case_certificate
from kcsearch.store.location import Location
from kcsearch.store.queries import get_case


def certify(
    case: Case | str,
    db: Location = None,
    *,
    timeout: float | None = 60,
    progress: Callable[[str], object] | None = None,
) -> dict[str, Any]:
    """A case with the certificate of its verdict, as `export --checker` writes it.

    Parameters
    ----------
    case : Case or str
        A case, or its id in `db`. One that is `unproven` gets no certificate.
    db : str or path, optional
        A file or a PostgreSQL URL. The default is $KCSEARCH_DB, or else kcsearch.db.
    timeout : float or None
        Seconds for each side. One that takes longer is left out of the certificate, and stays undecided.
    progress : callable, optional
        Gets a line of text about once a second.

    Returns
    -------
    dict
        Plain values for `json.dumps`: those of `Case.to_json`, and `certificate`.

    Raises
    ------
    RunError
        If a partition turns up that is cheaper than one of the case's optima.

    Examples
    --------
    >>> import kcsearch
    >>> case = kcsearch.check([0, 1, 10, 11], [0, 1, 20, 21], k=2)
    >>> kcsearch.certify(case)["certificate"]["before"]["rule"]
    'enumeration'
    """
    case = get_case(case, db)
    if case.verdict == "unproven":
        return case.to_json()
    return case.to_json() | {"certificate": case_certificate(case, timeout, progress)}
