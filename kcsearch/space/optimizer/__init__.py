"""The one optimizer of coordinates. `rounds.Optimizer` is its front, and `problem` states what it solves."""
