"""Figure 3 and Tables 2 and 3: four line segments in 3-D, two of which close like scissors, on proven optima."""

import numpy as np
from matplotlib.figure import Figure
from paper import experiment, print_table, save_cases

import kcsearch

LENGTH = 32 * 2**0.5  # from A = (1, 0, 0) to B = (33, 32, 0)
NEAR = 20  # subcluster 1 lies within this distance of A


def arms(reach, angle):
    """Points at the distances `reach` from A, half of them on each of two segments that meet at `angle`."""
    sides = np.repeat([1, -1], len(reach) // 2)
    return np.c_[1 + reach * np.cos(angle / 2), sides * reach * np.sin(angle / 2), 0 * reach]


def wrong(first, second):
    """How many points the proven optimum takes from the partition into `first` and `second`."""
    best = kcsearch.solve(np.r_[first, second], 2)
    assert best.proven
    intended = np.repeat([0, 1], len(first))
    return round(kcsearch.clustering_distance(best.labels, intended) * len(intended))


def subclusters(points, near):
    """For the near points and the rest: the distance of their mean from that of all, and their squares about it."""
    offsets = points - points.mean(axis=0)
    parts = {1: offsets[near], 2: offsets[~near]}
    shifts = {f"μ sc {name}": float(np.linalg.norm(part.mean(axis=0))) for name, part in parts.items()}
    squares = {f"SS sc {name}": round((part**2).sum()) for name, part in parts.items()}
    return shifts | squares


def gravitational(points, other, like):
    """Contract `points` about their mean to the variance of `like`, and push them along x until it is a Γ-transform."""
    alpha = np.sqrt(like.var(axis=0).sum() / points.var(axis=0).sum())
    mean = points.mean(axis=0)
    after = mean + alpha * (points - mean)
    push = 0.0
    for point in other:
        old = points - point
        new = after - point
        across = (new[:, 1:] ** 2).sum(axis=1)
        needed = np.sqrt((old**2).sum(axis=1) - across)  # the offset along x that restores each distance
        push = max(push, (needed - new[:, 0]).max())
    after[:, 0] += push
    return {"α": alpha, "push along x": round(push, 3), "wrong α": wrong(after, other)}


def draw(case, path):
    """In 3-D, since any flat view hides one of the two planes."""
    figure = Figure(figsize=(8, 3.8), dpi=100, layout="constrained")
    plots = figure.subplots(1, 2, subplot_kw={"projection": "3d"})
    for plot, side in zip(plots, ("before", "after"), strict=True):
        points = getattr(case, f"points_{side}")
        labels = getattr(case, f"labels_{side}")
        plot.scatter(*points.T, c=np.where(labels, "C1", "C0"), s=4, depthshade=False)
        plot.set(title=f"the optimum {side}", xlim=(-35, 47), ylim=(-35, 35), zlim=(-35, 35))
    figure.savefig(path)


@experiment
def main(quick, out):
    rng = np.random.default_rng(0)
    size = 200 if quick else 2000  # of each cluster
    reach = rng.uniform(0, LENGTH, size)
    before = arms(reach, np.pi / 2)
    other = -arms(rng.uniform(0, LENGTH, size), np.pi / 2)[:, [0, 2, 1]]  # mirrored, and in the other plane

    table_2 = []
    table_3 = []
    for step in range(10, 0, -1):
        angle = f"{step}π/20"
        closed = arms(reach, step * np.pi / 20)
        table_2.append({"angle": angle, "wrong Γ": wrong(closed, other)} | subclusters(closed, reach <= NEAR))
        table_3.append({"angle": angle} | gravitational(before, other, closed))
    print_table(table_2, turned=True)
    print_table(table_3, turned=True)

    after = arms(reach, np.radians(2))
    case = kcsearch.check(np.r_[before, other], np.r_[after, other], 2)
    print(f"With each segment 1° from the axis: {case.verdict}, {case.moved} of {case.n} points move.")
    draw(case, out / "segments.png")
    save_cases([case], out / "segments.jsonl")


if __name__ == "__main__":
    main()
