"""Figure 2: the paper's 41 points on a circle and at its centre, on proven optima."""

import numpy as np
from paper import draw_case, experiment, print_table, save_cases

import kcsearch


def circle(first_degree):
    """The centre, set A from ±13° and set B from ±`first_degree`, ten points to an arc."""
    angles = np.radians([sign * (start + i) for start in (13, first_degree) for sign in (1, -1) for i in range(10)])
    return np.r_[[[0, 0]], np.c_[np.cos(angles), np.sin(angles)]]


@experiment
def main(quick, out):
    case = kcsearch.check(circle(133), circle(162), 2)
    costs = {
        f"cost {side}": f"{float(getattr(case, f'cost_{side}') * case.scale**2):.6f}" for side in ("before", "after")
    }
    print_table([{"verdict": case.verdict, "moved": case.moved, **costs, "strength": case.strength, "γ": case.gamma}])
    print(case.note or "")
    draw_case(case, out / "arcs.png")
    save_cases([case], out / "arcs.jsonl")


if __name__ == "__main__":
    main()
