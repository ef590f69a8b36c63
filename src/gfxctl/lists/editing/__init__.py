"""Finding the place of a list and rewriting it, or refusing to."""
