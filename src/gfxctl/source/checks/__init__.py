"""What in a translation unit may break a target, and whether clang emits it."""
