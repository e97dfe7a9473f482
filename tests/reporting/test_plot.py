from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.image import imread
from matplotlib.path import Path
from scipy.spatial.distance import pdist

from kcsearch import Case, InputError, check, plot_case
from kcsearch.reporting.layout import heaps, view
from kcsearch.reporting.scene import INK, make_scene
from tests.store.samples import store_cases

SITES = np.array([[0, 0], [-2, -1], [-1, 1], [2, 0]]), np.array([[0, 0], [-2, -1], [-1, -1], [2, 0]])
LABELS = np.array([0, 0, 0, 1]), np.array([0, 1, 1, 0])


def folded(counts=(1, 1, 1, 1), spread=0, d=2, verdict="violation"):
    """The four-point violation, with a cloud at each point. Pictures prove nothing, so neither does this."""
    noise = np.random.default_rng(0).integers(-spread, spread + 1, (sum(counts), d))
    lift = 10_000 * np.eye(2, d, dtype=np.int64)
    before, after = (np.repeat(X, counts, axis=0) @ lift + noise for X in SITES)
    labels = (np.repeat(own, counts) for own in LABELS)
    return Case(verdict, 2, before, after, *labels, Fraction(4), Fraction(5, 2), counts[0], 0.0625)


def ringed(ax):
    return np.vstack([m.get_offsets()[(m.get_edgecolors() == to_rgba(INK)).all(axis=1)] for m in ax.collections])


def test_the_side_after_shades_gamma_and_outlines_the_new_optimum():
    case = folded()
    frame = view(case)
    panel = make_scene(case, frame).after
    for polygons, labels in zip((panel.shades.values(), panel.outlines), LABELS, strict=True):
        inside = [Path(polygon).contains_points(frame.after).tolist() for polygon in polygons]
        assert sorted(inside) == sorted((labels == c).tolist() for c in (0, 1))


def test_clusters_differ_by_marker():
    first, second = plot_case(folded()).axes[0].collections
    assert len(first.get_paths()[0]) != len(second.get_paths()[0])


def test_the_plain_style_draws_on_given_axes_in_the_users_units():
    case = replace(folded(d=3), scale=Fraction(1, 100), column_names=["length", "$\\frac{ width", "depth"])
    figure = Figure()
    axes = figure.subplots(1, 3)
    assert plot_case(case, axes=axes[1:], columns=["$\\frac{ width", 0]) is figure
    figure.draw_without_rendering()
    assert not figure.texts and not axes[0].has_data()
    assert axes[2].get_ylabel() == "length"
    assert sorted(axes[2].collections[0].get_offsets().tolist()) == [[-100, -200], [-100, -100], [0, 0]]


@pytest.mark.parametrize("style", ["headline", "plain"])
def test_a_pdf_has_no_type_3_font(tmp_path, style):
    plot_case(folded(), tmp_path / "at once.pdf", style=style).savefig(tmp_path / "later.pdf")
    for file in tmp_path.iterdir():
        assert b"/CIDFontType2" in file.read_bytes()
        assert b"/Type3" not in file.read_bytes()


def test_an_id_stands_for_its_case(tmp_path):
    case = check(*SITES, k=2)
    store_cases([case], tmp_path / "cases.db")
    assert case.id in plot_case(case.id[:6], db=tmp_path / "cases.db").texts[1].get_text()


def test_the_moved_point_and_no_other_is_ringed_on_both_sides():
    case = folded()
    for ax, side in zip(plot_case(case).axes, view(case), strict=False):
        assert np.allclose(ringed(ax), side[:1])


@pytest.mark.parametrize("d", [2, 5])
def test_heaps_show_how_many_points_they_hold(d):
    for ax in plot_case(folded((20, 9, 1200, 1), spread=5, d=d)).axes:
        assert sorted(int(text.get_text()) for text in ax.texts) == [9, 20, 1200]


def test_spread_out_points_are_drawn_one_by_one():
    for ax in plot_case(folded((50, 50, 50, 50), spread=3000)).axes:
        assert not ax.texts
        assert len(ringed(ax)) == 50


def test_a_heap_among_spread_out_points_is_still_a_heap():
    X = np.vstack([np.full((100, 2), 2.0), np.random.default_rng(0).random((300, 2))])
    assert sorted(np.bincount(heaps(X, np.zeros(400, int)))) == [1] * 300 + [100]


def test_flat_points_in_many_dimensions_keep_their_distances_at_one_scale():
    case = folded(d=7)
    before, after, variance = view(replace(case, after=case.after[:, ::-1] + 10**9))
    ratios = np.concatenate([pdist(before) / pdist(case.before), pdist(after) / pdist(case.after)])
    assert np.allclose(ratios, ratios[0])
    assert variance == pytest.approx(1)


def test_coordinates_beyond_floats_give_the_same_picture():
    case = folded()
    wide = replace(
        case, **{side: getattr(case, side).astype(object) * 10**400 + 10**500 for side in ("before", "after")}
    )
    assert np.allclose(view(wide).after, view(case).after)
    assert "1 of 4 points switches" in plot_case(wide).texts[0].get_text()


@pytest.mark.parametrize(
    ("verdict", "d"), [("violation", 1), ("consistent", 2), ("tie", 3), ("invalid", 1), ("unproven", 3)]
)
def test_every_verdict_is_drawn_and_only_a_violation_is_called_proven(tmp_path, verdict, d):
    figure = plot_case(folded((3, 1, 2, 1), 2, d, verdict), tmp_path / "case.png")
    assert imread(tmp_path / "case.png").std() > 0
    assert not plot_case(folded((3, 1, 2, 1), 2, d, verdict), style="plain").texts
    assert any("proven exactly" in text.get_text() for text in figure.texts) == (verdict == "violation")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("d", [1, 2, 3])
def test_a_single_point_is_drawn(tmp_path, d):
    X, labels = np.ones((1, d), int), np.zeros(1, int)
    plot_case(Case("consistent", 1, X, X, labels, labels, Fraction(0), Fraction(0), 0, 0.0), tmp_path / "one.SVG")
    assert "<svg" in (tmp_path / "one.SVG").read_text()


def test_an_unknown_format_is_refused_and_nothing_is_written(tmp_path):
    with pytest.raises(InputError, match=r"\.db"):
        plot_case(folded(), tmp_path / "cases.db")
    assert not list(tmp_path.iterdir())
