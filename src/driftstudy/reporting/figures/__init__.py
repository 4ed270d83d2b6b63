"""Figures: one function per kind, and the style that all share."""
