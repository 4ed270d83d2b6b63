"""The command `rank`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from driftstudy.base.errors import printable
from driftstudy.cli import console


def rank(
    scores: Annotated[
        Path, Argument(metavar="SCORES.csv", help="A row per stream and method, or a column per method.")
    ],
    metric: Annotated[
        str | None, Option(metavar="COLUMN", help="Default: prequential_accuracy, accuracy or the only score.")
    ] = None,
    lower_is_better: Annotated[
        bool | None, Option("--lower-is-better/--higher-is-better", help="Default: by the metric's name.")
    ] = None,
    stream_column: Annotated[str | None, Option(metavar="COLUMN", help="Default: stream, dataset or the like.")] = None,
    method_column: Annotated[str | None, Option(metavar="COLUMN", help="Default: method, model or the like.")] = None,
    alpha: float = 0.05,
    blocks: Annotated[bool, Option(help="Remove each stream's own level before comparing.")] = True,
    test: Annotated[str, Option(help="classical, or bootstrap for the bootstrap and A12 form.")] = "classical",
    unit: Annotated[
        str, Option(help="stream, or stream_and_labelling to regenerate a paper that counted each labelling.")
    ] = "stream",
    last: Annotated[
        str | None, Option(metavar="COLUMN", help="For running scores: take each run's last row by this column.")
    ] = None,
    as_json: console.AsJson = False,
) -> None:
    """Rank methods by the Scott-Knott test."""
    from driftstudy.ranking import ranks
    from driftstudy.ranking.blocks import count_of
    from driftstudy.ranking.score_tables import usual_direction
    from driftstudy.study.score_files import read_scores

    table, name = read_scores(scores, metric, stream_column, method_column, last)
    assumed = lower_is_better is None and usual_direction(name) is None
    lower = bool(usual_direction(name) if lower_is_better is None else lower_is_better)
    ranking = ranks.rank(table, "score", alpha, blocks, test, lower_is_better=lower, unit=unit)
    if as_json:
        console.print_json(ranking.ranks)
    else:
        digits = 4 if max(map(abs, ranking.means.values())) < 2 else 2
        rows = [(method, place, f"{ranking.means[method]:.{digits}f}") for method, place in ranking.ranks.items()]
        console.print_table(("method", "rank", name), rows)
    design = "Ordered by mean, not tested" if ranking.test == ranks.NOT_TESTED else ranking.test
    lines = [
        f"The name {name!r} does not tell its direction, so higher is taken as better; if not, pass --lower-is-better."
        if assumed
        else f"{'Lower' if lower else 'Higher'} is better.",
        f"{design}; {count_of(ranking.blocks, ranking.unit)}.",
        *(f"{method} is missing from {count_of(n, ranking.unit)}." for method, n in ranking.missing.items()),
        *ranking.remarks,
    ]
    print("\n".join(map(printable, lines)), file=sys.stderr if as_json else sys.stdout)
