"""One module for each dashboard. Any module here that has a `BOARD` is built, tested and linked from the others."""
