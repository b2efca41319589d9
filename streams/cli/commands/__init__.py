"""One module per command, or per family of commands. Each imports what is heavy only when it runs."""
