"""Users' data: from a file in any common form, to typed columns, to a stream. docs/data.md has the rules."""
