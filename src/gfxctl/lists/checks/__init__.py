"""The checks of plain `lint`, and the checklist of `--add` and `--retire`."""
