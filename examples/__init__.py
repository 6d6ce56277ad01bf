"""Programs to read and to edit. Run one from a clone, as `python -m examples.one_page`."""
