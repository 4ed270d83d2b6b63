"""Users' data: from a file or a frame to a table, a fitted schema and a stream. docs/data.md has the rules."""
