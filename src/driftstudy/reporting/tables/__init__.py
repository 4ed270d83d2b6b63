"""Tables: what goes in each kind, and how all are written."""
