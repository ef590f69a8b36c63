"""Asking a real clang."""
