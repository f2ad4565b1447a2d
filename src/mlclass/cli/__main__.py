"""`python -m mlclass.cli`, for when the `mlclass` script is not on PATH."""

from mlclass.cli.main import main

main()
