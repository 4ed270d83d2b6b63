"""From a study's record to ranks, verdicts, tables, figures, the paper and the report."""
