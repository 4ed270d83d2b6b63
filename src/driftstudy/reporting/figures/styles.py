"""How methods and figures look, on paper and in the report's own plots."""

from itertools import cycle
from typing import Any

from driftstudy.reporting.results import Results

# Petroff's ten colours for colour-blind readers (arXiv:2107.02270), and black.
BLUE, YELLOW, RED, SILVER, PURPLE, BROWN = "#3f90da", "#ffa90e", "#bd1f01", "#94a4a2", "#832db6", "#a96b59"
ORANGE, OLIVE, SLATE, CYAN, BLACK = "#e76300", "#b9ac70", "#717581", "#92dadd", "#000000"
COLOURS = (BLUE, YELLOW, RED, PURPLE, SILVER, BROWN, ORANGE, OLIVE, SLATE, CYAN, BLACK)
DASHES = ("-", "--", "-.", ":")
MARKERS = "os^Dv<>pP*X"

# A built-in method looks the same in every study.
_LOOKS = {
    "osnn": (RED, "-"),
    "osnn_supervised": (ORANGE, "-"),
    "htnb": (SILVER, "-"),
    "ozabag": (OLIVE, "-"),
    "oaue": (CYAN, "-"),
    "rcd": (PURPLE, "-"),
    "ddd": (YELLOW, "-"),
    "dp": (BLUE, "-"),
    "relay": (BLACK, "-"),
    "renewal_forest": (BLUE, "-."),
    "mixture_tracker": (RED, "-."),
    "boosting": (BROWN, "-"),
    "level_iw": (ORANGE, "--"),
    "compose": (PURPLE, "--"),
    "fast_compose": (BLUE, "--"),
    "scargc": (YELLOW, "--"),
    "mclassification": (OLIVE, "--"),
    "apt": (CYAN, "--"),
    "majority": (SLATE, ":"),
    "no_change": (BROWN, ":"),
    "frozen": (SLATE, "-."),
}


def method_looks(results: Results) -> dict[str, dict[str, Any]]:
    """A colour, a dash and a marker for each method. No colour and dash pair up twice until all 44 pairs are used."""
    methods = results.study.methods
    chosen: dict[str, tuple[str, str]] = {}
    for method in sorted(methods, key=lambda method: method.name != method.method):
        if (look := _LOOKS.get(method.method)) and look not in chosen.values():
            chosen[method.name] = look
    every = [(colour, dash) for dash in DASHES for colour in COLOURS]
    for method in methods:
        used = list(chosen.values())
        chosen.setdefault(
            method.name, min(every, key=lambda look: (used.count(look), sum(look[0] == c for c, _ in used)))
        )
    markers = dict(zip((method.name for method in methods), cycle(MARKERS), strict=False))
    return {
        name: {"color": colour, "linestyle": dash, "marker": markers[name]} for name, (colour, dash) in chosen.items()
    }
