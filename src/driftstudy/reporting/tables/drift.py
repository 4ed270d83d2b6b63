"""The changes that were found in the streams of real data."""

from driftstudy.drift.findings import HEADER
from driftstudy.reporting.results import Results
from driftstudy.reporting.tables.table import Table


def drift_table(results: Results) -> Table:
    found = results.diagnoses.items()
    rows = [[results.stream_title(name), *change.cells] for name, diagnosis in found for change in diagnosis.changes]
    caption = (
        "Changes found in the whole of each stream, with all its labels; no method was told of them. Size is the "
        "share of rows that moved, or of a rare class's cases. Severity is the "
        "estimated share of inputs whose class changed, with its 95% interval."
    )
    table = Table(caption, ["Stream", *HEADER], rows, "drift", text_columns=1 + len(HEADER), grouped=True)
    return table if any(row[2] for row in rows) else table.without("Time")
