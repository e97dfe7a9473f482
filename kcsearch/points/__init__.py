"""Reading users' points, exactly."""

from kcsearch.points.exact import Points, common_scale
from kcsearch.points.read import Columns, PointsLike, read_labels, read_points

__all__ = ["Columns", "Points", "PointsLike", "common_scale", "read_labels", "read_points"]
