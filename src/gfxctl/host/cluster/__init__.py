"""Many saved machines: reading them, naming them and grouping those that are alike."""
