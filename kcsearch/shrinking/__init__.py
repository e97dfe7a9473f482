"""The simplest case within reach of a given one. Floats propose each step, and a proof decides it."""
