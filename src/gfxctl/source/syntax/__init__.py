"""C++ text as tokens, directives, declarations and functions, the same for every target."""
