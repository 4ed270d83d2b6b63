"""What every layer shares: errors, seeds, safe writing, source digests and compilation."""
