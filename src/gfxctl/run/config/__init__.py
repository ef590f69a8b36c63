"""A project's config, and the named lists that it declares."""
