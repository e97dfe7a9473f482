"""Reading users' points, exactly."""

from kcsearch.points.columns import Columns
from kcsearch.points.exact import Points, common_scale
from kcsearch.points.labels import read_labels
from kcsearch.points.read import READING_KEYS, coordinate_array, read_points
from kcsearch.points.sources import PointsLike

__all__ = [
    "READING_KEYS",
    "Columns",
    "Points",
    "PointsLike",
    "common_scale",
    "coordinate_array",
    "read_labels",
    "read_points",
]
