"""Shrinking a stored case."""

from kcsearch.case import Case
from kcsearch.shrinking.passes import shrink_case
from kcsearch.store.location import Location
from kcsearch.store.queries import get_case
from kcsearch.store.writing import store_cases


def shrink(id: str, db: Location = None) -> Case:
    """Store and return the simplest case within reach of case `id` that has the same k and verdict."""
    case = shrink_case(get_case(id, db))
    store_cases([case], db)
    return case
