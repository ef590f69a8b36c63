"""HIP sources: reading them for `scan`, and writing the guards and headers that they need."""
