"""What the preprocessor leaves of a translation unit, for all targets at once."""
