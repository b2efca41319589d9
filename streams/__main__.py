"""`python -m streams` is the `feedpulse` command."""

from streams.cli.main import main

main()
