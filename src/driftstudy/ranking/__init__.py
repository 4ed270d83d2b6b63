"""Statistical comparison of methods. An observation is one score on one stream, never a point on a curve."""
