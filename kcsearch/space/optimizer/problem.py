"""The problem that refinement solves, as arrays for the kernels.

Move m weighted sites, before and after, to maximize a number t under these constraints:

- No distance within a cluster of Γ grows, and none between clusters shrinks.
- Each side has a winner: Γ before, and the rival after. The other listed partitions of that side, and the winner with
  one point or one site in another cluster, cost more than it by the margin.
- Γ has at least some γ, and both sides have at least some spacing.

The margin, γ and the spacing are each a level, base + slope·t. A slope makes one the aim, and a base makes it a bound.
Lengths are in units of the root mean square distance from a point to its centre before.
"""

from typing import NamedTuple

from kcsearch.arrays import Floats, Labels

BEFORE = 0
AFTER = 1

# Rows of `partitions`. The winner of a side is in the row with that side's number.
GAMMA_AFTER = 2

# Rows of `levels`.
MARGIN = 0
GAMMA = 1
SPACING = 2
# Its columns.
BASE = 0
SLOPE = 1
GAMMA_SCALE = 1 / 3  # the level of γ is this times its logarithm, so that it goes on rising where γ has no bound

# Kinds of constraint on a pair of sites. The last two come once for each side: add BEFORE or AFTER.
TRANSFORM = 0  # the distance does not change the wrong way
NOT_NEAR = 1  # it is at least the spacing times the diameter
NOT_FAR = 3  # it is at most the diameter
KINDS = 5

# The variables are t, the two diameters, and then the coordinates of the sides that are free.
FIRST_DIAMETER = 1
FIRST_COORDINATE = 3

NEARLY_ZERO = 1e-12  # keeps divisors positive


class Problem(NamedTuple):
    """What stays the same during a round of the optimizer."""

    shares: Floats  # (m,): each site's share of the points
    point_share: float  # 1/n
    reach: Floats  # (m,): how far a unit step of its variables moves a site. Light sites go farther.
    radii: Floats  # (m,): of the ball that a site's points would fill, if neighbours were 1 apart
    first_free: int  # BEFORE, or AFTER if the sites before are pinned
    partitions: Labels  # (r, m)
    sides: Labels  # (r,): where each partition is compared
    masses: Floats  # (r, k): each cluster's share of the points
    levels: Floats  # (3, 2): base and slope
    full_move: float  # moving a smaller share of the points than this needs only its part of the margin
    most_drop: float  # an upper bound on the rival's lead after
    most_gamma: float
    pairs: Labels  # (p, 3): the active set, as two sites and a kind
    stride: int  # the landmarks are every stride-th site
    landmark_labels: Labels  # (l,): in Γ
    landmark_radii: Floats
    is_active: Labels  # (m, l): for a site and a landmark, a bit for each kind that is in the active set


class Multipliers(NamedTuple):
    """The Lagrange multipliers, one for each constraint."""

    pairs: Floats  # (p,)
    partitions: Floats  # (r,)
    moves: Floats  # (2, m, k, 2): side, site, new cluster, and whether the whole site moves
    gamma: Floats  # (m, k)
    ceilings: Floats  # (2,): of `most_drop` and `most_gamma`


class Workspace(NamedTuple):
    """What one evaluation computes. A slope is the derivative of the Lagrangian by the quantity in its name."""

    sites: Floats  # (2, m, d)
    site_slopes: Floats
    means: Floats  # (r, k, d)
    mean_slopes: Floats  # (k, d), for one partition at a time
    costs: Floats  # (r,): for each point
    cost_slopes: Floats
    norms: Floats  # (2,): the mean squared norm of each side
    mean_distances: Floats  # (m, k): from a site to the points of a cluster of Γ
    mean_distance_slopes: Floats
    levels: Floats  # (3,)
    level_slopes: Floats
    diameters: Floats  # (2,)
    diameter_slopes: Floats
    landmarks: Floats  # (2, d, l)
    squares: Floats  # (2, l): from one site to the landmarks
    broken: Labels  # (l,)
