"""Moves: how a search makes new pairs out of the best ones that it has."""
