"""Short, plain versions of the algorithms, which the compiled ones must equal."""
