"""Does k-means fail only when it does not matter? The highest γ of a proven violation, against α."""

import numpy as np
from paper import axes, experiment, print_table, save_cases, violations

import kcsearch

ALPHAS = 0.01, 0.02, 0.05, 0.1, 0.2, 0.25, 0.3, 0.4


def highest(cases, alpha):
    """An (α,γ)-clustering is also one for every smaller α."""
    return max((case.gamma for case in cases if case.alpha >= alpha), default=np.nan)


def hunt(k, quick, out):
    """γ pulls a search towards tiny clusters, so there is one for each bound on α."""
    found = []
    for alpha in [0.1] if quick else [alpha for alpha in ALPHAS if alpha * k <= 1]:
        n = "6:10" if quick else max(40, round(1 / alpha))
        spec = {"n": n, "d": 3, "k": k, "objective": "gamma", "where": f"alpha>={alpha}"}
        _, cases = violations(out, f"gamma-{n}-{k}-{alpha}", 8 if quick else 50, **spec)
        found += cases
    return found


def triangle_and_two_heaps(unit):
    """Folding the triangle makes it worth a second centre, which the heaps give up. γ grows with `unit`."""
    triangle = unit * np.array([[0, 0], [-200, -100], [-200, 100]])
    heap = np.array([[0, 0], [0, 1], [1, 0]])
    folded = unit * np.array([[0, 0], [-200, -100], [-200, -99]])
    heaps = np.r_[heap, heap + np.array([0, 141 * unit])] + np.array([30_000 * unit**2, 0])
    case = kcsearch.check(np.r_[triangle, heaps], np.r_[folded, heaps + np.array([200 * unit, 0])], 3)
    return {"unit": unit, "verdict": case.verdict, "moved": case.moved, "α": case.alpha, "γ": case.gamma}


def past_three(outer, middle, small, height):
    """k=2: three heaps in a row, of which the last is a cluster by itself, just short of the tie with another cut.

    Halving the small cluster and moving its halves `height` off the axis raises γ and leaves that tie where it is. The
    halves of the outer heap start a little off the axis too, and swing together, which takes their mean past the tie.
    """
    swing = 0.01
    n = outer + middle + small
    tie = np.sqrt(outer * (middle + small) / ((outer + middle) * small))
    signs = np.resize([1, -1], n)
    heap = np.repeat([0, 1, 2], [outer, middle, small])
    places = np.array([-1, 0, tie * (1 + 0.2 * swing**2)])
    before = np.column_stack([places[heap], (heap == 2) * signs * height, (heap == 0) * signs * swing])
    after = before.copy()
    after[:outer] = -1 - 0.45 * swing**2, 0, 0
    apart = np.outer(np.arange(n), [1, 0, 0])
    case = kcsearch.check(*(np.rint(side * 10**9).astype(int) + apart for side in (before, after)), 2)
    return {"n": n, "verdict": case.verdict, "moved": case.moved, "α": case.alpha, "γ": case.gamma}


@experiment
def main(quick, out):
    plot = axes(xlabel="α", ylabel="γ of Γ before the transform", xscale="log", yscale="log")
    rows = []
    kept = []
    for k in (2, 3):
        cases = sorted(hunt(k, quick, out), key=lambda case: case.alpha)
        alphas = [case.alpha for case in cases]
        (line,) = plot.step(alphas, [highest(cases, alpha) for alpha in alphas], label=f"k = {k}")
        plot.plot(alphas, [case.gamma for case in cases], ".", color=line.get_color(), alpha=0.4)
        rows.append({"k": k, "violations": len(cases)} | {f"α ≥ {alpha}": highest(cases, alpha) for alpha in ALPHAS})
        kept += [case for case in cases if case.gamma == highest(cases, case.alpha)]
    print_table(rows)
    print_table([triangle_and_two_heaps(unit) for unit in (1, 100, 10_000)])
    print_table([past_three(2, 4, 2, 0.45), past_three(52, 98, 50, 0.455)])
    plot.axhline(3, color="grey", linestyle=":", label="γ = 3")
    plot.legend(title="proven violations")
    plot.figure.savefig(out / "gamma_alpha.png")
    save_cases(kept, out / "gamma_alpha.jsonl")


if __name__ == "__main__":
    main()
