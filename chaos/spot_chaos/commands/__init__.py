"""One module for each subcommand of `spot-chaos`."""
