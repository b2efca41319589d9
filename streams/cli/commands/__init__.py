"""One module for each command or group of commands. Each imports what is heavy only when it runs."""
