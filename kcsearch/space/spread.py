"""Planted violations whose points are spread out, with no heaps and no tiny clusters."""

from dataclasses import replace
from fractions import Fraction

import numpy as np

from kcsearch.measures.hypothesis import Bound
from kcsearch.space.geometries import grid_spacing
from kcsearch.space.layout import Ask, Goal, Layout
from kcsearch.space.sites import Sites
from kcsearch.space.steering import reweigh


class Spread:
    """The layouts of `Sites`, with a least size for the clusters and a spacing to which refinement dissolves them."""

    def sample(self, n: int, d: int, k: int, ask: Ask, rng: np.random.Generator) -> Layout:
        layout = Sites().sample(n, d, k, ask, rng)
        least_size = int(np.clip(ask("smallest", 0.2, 0.8), 0, 1) * n / k)
        balanced = reweigh(layout, Goal(bounds=(Bound("alpha", True, Fraction(least_size, n)),)))
        return replace(balanced or layout, spacing=ask("spacing", 0.2, 0.6) * grid_spacing(n, d))
