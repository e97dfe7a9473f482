"""The exact solver of k-means. `portfolio.optimum` is the way in.

A proof method is a generator `prove(problem)`. It yields the work of each step, and no step takes more than a fraction
of a second. It hands partitions to `problem.update`, which costs them exactly. It returns True once it has handed over
every optimal partition (or two of them, if they tie), and False if it gives up.

Floats only rule partitions out, and only beyond the allowances in `error_bounds`.
"""
