"""The `budget` command's machinery. The arithmetic and the checks are in `judge`."""
