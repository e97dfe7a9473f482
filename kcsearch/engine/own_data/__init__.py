"""A search of a user's own points: prove their optimum, aim at their rows, and report which are fragile."""
