"""The names of the files in a results folder, for the workflow to read without importing pandas."""

RECORD_FILES = (
    "scores.csv",
    "sweeps.csv",
    "tuning.csv",
    "severity.csv",
    "curves.parquet",
    "samples.parquet",
    "provenance.json",
)
ANALYSIS_FILES = ("ranks.csv", "comparison.csv", "verdicts.csv")
