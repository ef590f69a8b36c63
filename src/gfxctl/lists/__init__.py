"""The gfx lists and tests in a project's text: finding, checking and rewriting them."""
