"""The checks on faulty and on sound implementations. experiments/benchmarks/audit.py runs all of them."""

import ast
from collections import Counter
from importlib.resources import files

import numpy as np
import pytest

import kcsearch
from kcsearch.fixtures import contract
from kcsearch.fixtures.contract import seeding
from kcsearch.fixtures.contract.examples import Example
from kcsearch.fixtures.contract.iterations import check_iterations
from kcsearch.fixtures.contract.results import check_result
from kcsearch.fixtures.contract.subject import printed_test
from tests.auditor import bounds_slips, design_slips, option_slips, slips
from tests.auditor.in_process import all_groups, first_fault, subject_of

pytestmark = pytest.mark.filterwarnings("ignore")
GROUPS = all_groups()
# One for each check and each variation: the slip, a word in the names of the groups that show it, and the fault.
EXPECTED = [
    (slips, "manhattan", "ties", "nearest"),
    (slips, "median", "ties", "means"),
    (slips, "unsquared_cost", "ties", "cost"),
    (slips, "drops_empty", "empty", "clusters"),
    (slips, "nan_when_empty", "empty", "finite"),
    (slips, "keeps_empty_centres", "empty", "empty"),
    (slips, "labels_from_one", "ties", "labels"),
    (design_slips, "init_not_centred", "given start", "stays"),
    (slips, "writes_to_init", "ties", "untouched"),
    (slips, "loses_seed_zero", "repeats", "repeat"),
    (slips, "fixed_seed", "the seed", "seed"),
    (slips, "allclose", "shift", "means+shift"),
    (slips, "finite_infinity", "scale", "nearest+scale"),
    (slips, "centred_dot_products", "very far", "nearest+far"),
    (slips, "sixteen_dimensions", "columns", "nearest+padding"),
    (slips, "narrow_counts", "large", "means+tiling"),
    (slips, "class_unweighted_cost", "weights", "cost+weights"),
    (slips, "class_predicts_by_manhattan", "ties", "predict"),
    (slips, "class_last_restart", "restarts", "restarts"),
    (slips, "worst_restart", "hidden", "restarts"),
    (option_slips, "ranks_without_weights", "restarts", "restarts+weights"),
    (option_slips, "last_centre_only", "by its seeding", "seeding"),
    (option_slips, "later_draws_unweighted", "by its seeding", "seeding+weights"),
    (option_slips, "draws_in_the_given_type", "by its seeding", "seeding+uint8"),
    (option_slips, "draws_by_stored_entries", "by its seeding", "seeding+sparse"),
    (option_slips, "draws_weightless_points", "by its seeding", "seeding+weights+zeros"),
    (option_slips, "draws_from_the_first_rows", "many rows", "seeding+tiling"),
    (option_slips, "cap_only_with_a_start", "own starts", "iterations"),
    (option_slips, "restarts_share_the_cap", "several restarts", "means"),
    (option_slips, "reuses_its_buffer", "refit", "cost+refit"),
    (option_slips, "truncated_sparse_means", "other types", "means+int64+sparse"),
    (bounds_slips, "worst_candidate", "draws", "seeding"),
    (option_slips, "one_iteration_too_many", "iterations", "iterations"),
    (option_slips, "stale_labels_at_the_cap", "cap", "nearest+cap"),
    (option_slips, "refills_at_one_point", "refills", "refill"),
    (option_slips, "surplus_gives_nan", "more clusters", "finite+surplus"),
    (option_slips, "sums_wrap_around", "uint8", "means+uint8"),
    (option_slips, "drops_empty_rows", "sparse", "labels+sparse"),
    (option_slips, "numbers_vary", "repeats", "numbering"),
    (option_slips, "line_float32_costs", "optima", "optimum"),
]


def run_printed(text, **replacements):
    names = {}
    exec(text, names)
    names |= replacements
    (test,) = (value for name, value in names.items() if name.startswith("test_"))
    test()


def named(word):
    return [group for group in GROUPS if word in group.name]


@pytest.mark.parametrize(("module", "name", "word", "expected"), EXPECTED, ids=[row[1] for row in EXPECTED])
def test_a_slip_is_caught_by_a_test_that_sound_code_passes(module, name, word, expected):
    subject = subject_of(f"{module.__name__}:{name}")
    examples = ((group, subject.adapted(example)) for group in named(word) for example in group.examples(0))
    admitted = ((group, example) for group, example in examples if subject.admits(example))
    faults = ((fault, example) for group, example in admitted for fault in group.check(subject, example))
    fault, example = next((fault, example) for fault, example in faults if fault.name(example) == expected)
    text = printed_test(expected, fault, fault.example or example, subject.target)
    with pytest.raises(AssertionError):
        run_printed(text)
    sound = option_slips.line if name.startswith("line") else option_slips.full
    run_printed(text, **{name: slips.class_plain if name.startswith("class_") else sound})


@pytest.mark.parametrize("target", [option_slips.scaled_tolerance, option_slips.line, slips.float32_inside])
def test_a_sound_style_raises_no_alarm(target):
    assert first_fault(subject_of(target), GROUPS) is None


def test_a_run_that_never_settles_is_caught_unless_it_says_so():
    assert first_fault(subject_of(option_slips.never_settles), named("settles")) == "settles+surplus"
    edits = {option_slips.STOP: option_slips.SLIPS["never_settles"][option_slips.STOP]}
    assert first_fault(subject_of(slips.build("warns", edits, option_slips.FULL)), named("settles")) is None


def test_one_iteration_by_hand():
    """From 0 and 2, the points 0, 2, 3, 10 give the centres 0 and 5, and only then 1 and 6.5."""
    example = Example(np.array([[0.0], [2], [3], [10]]), 2, init=np.array([[0.0], [2]]), max_iter=1)
    assert not list(check_iterations(subject_of(option_slips.full), example))
    (fault,) = check_iterations(subject_of(option_slips.one_iteration_too_many), example)
    assert "has a centre at [5]" in fault.message


@pytest.mark.parametrize(
    ("name", "nature", "word"),
    [
        ("keeps_empty_centres", "keeps-empty", "empty"),
        ("absolute_tolerance", "absolute-tolerance", "small scale"),
        ("ten_iterations", "approximate", "slow"),
        ("ignores_seed", "no-seed", "repeats"),
    ],
)
def test_a_nature_excuses_what_it_states(name, nature, word):
    assert first_fault(subject_of(getattr(slips, name)), named(word))
    assert first_fault(subject_of(getattr(slips, name), nature), named(word)) is None


def test_random_rows_are_sound_unless_the_target_claims_k_means_plus_plus():
    assert first_fault(subject_of(slips.random_rows), named("by its seeding")) is None
    assert first_fault(subject_of(slips.random_rows, "k-means++"), named("by its seeding")) == "seeding"


def test_what_can_be_probed_need_not_be_stated():
    assert subject_of(slips.float32_inside).nature == {"float32"}
    assert subject_of(option_slips.line).nature == {"exact", "no-seed", "one-dimension"}
    assert subject_of(option_slips.full).nature == set()


def test_equal_centres_do_not_pass_for_an_early_stop():
    example = Example(np.arange(20.0)[:, None], 3)
    subject = subject_of(lambda X, k, seed: (X[[0] * k], [0] * len(X), None))
    assert {fault.check for fault in check_result(subject, example)} == {"means", "empty"}


def test_extra_axes_of_length_one_pass():
    def as_series(X, k, *, seed):
        centers, labels, cost = option_slips.full(X, k, seed=seed)
        return centers[..., None], labels[:, None], cost

    assert not list(check_result(subject_of(as_series), Example(np.array([[0.0, 1], [1, 1], [5, 5]]), 2)))


def test_the_sequential_test_keeps_its_rate_of_false_alarms():
    rng = np.random.default_rng(0)
    alarms = [
        sum(seeding.is_frequent(rng.random(100) < rate, 0.05, 0.45, 0.01) for _ in range(2000)) for rate in (0.05, 0.6)
    ]
    assert alarms[0] <= 0.01 * 2000 and alarms[1] >= 0.98 * 2000


def test_k_means_plus_plus_rarely_misses_a_seeding_fixture():
    """The bound on false alarms rests on this. The kernel shares nothing with the search that made them."""
    for fixture in kcsearch.corpus(kinds=["seeding"]):
        options = {"init": "plain", "algorithm": "lloyd", "weights": fixture.weights}
        costs = kcsearch.kmeans(fixture.X, fixture.k, 4096, **options).costs
        assert np.mean(costs > float(fixture.cost) * (1 + 1e-6)) < seeding.SOUND_MISSES


def test_the_modules_can_be_joined_into_one_file():
    defined = Counter()
    for place, module in enumerate(contract.MODULES):
        for node in ast.parse(
            files(contract).joinpath(f"{module}.py").read_text("utf-8"), feature_version=(3, 10)
        ).body:
            if isinstance(node, ast.ImportFrom) and node.module.startswith("kcsearch"):
                assert node.module.removeprefix("kcsearch.fixtures.contract.") in contract.MODULES[:place]
            elif isinstance(node, ast.FunctionDef | ast.ClassDef):
                defined[node.name] += 1
            elif isinstance(node, ast.Assign):
                defined[node.targets[0].id] += 1
    assert [name for name, count in defined.items() if count > 1] == []
