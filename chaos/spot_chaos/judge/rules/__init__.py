"""Each rule is a function from a case to what it finds."""
