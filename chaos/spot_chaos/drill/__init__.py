"""Running a drill. It acts and records, and decides nothing."""
