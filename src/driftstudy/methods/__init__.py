"""Learners. Each has `predict(X)` and `learn(X, y)`; see `learner.Learner`."""
