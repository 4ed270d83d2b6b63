"""Defaults that the study file needs before any compiled code is imported."""

FADING = 0.999
