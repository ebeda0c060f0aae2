"""One module for each `quartet` command. Each exposes `command` and imports little."""
