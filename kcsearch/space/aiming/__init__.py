"""Moving a user's points, which stay fixed before, so that a chosen rival partition wins after."""
