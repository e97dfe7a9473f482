"""The proof methods.

Each is a generator `prove(problem)`. It yields the work of each step, offers partitions to the problem, which costs
them exactly, and returns True once it has offered every optimal partition (or two, if they tie). False: it gives up.
"""
