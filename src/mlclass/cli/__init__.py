"""The `mlclass` command: parse arguments and print."""
