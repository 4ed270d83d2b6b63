"""The one test-then-train loop, its metrics, tuning, and the battery of checks on a learner."""
