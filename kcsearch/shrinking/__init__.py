"""The simplest case within reach of a given one. Floats propose each step, and `proof` judges it."""
