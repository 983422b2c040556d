"""Each rule is a function from an observed drill to what it finds."""
