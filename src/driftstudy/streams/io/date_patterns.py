"""From Java's patterns for dates, which ARFF files declare, to the formats of strptime."""

import re

_PART = re.compile(r"'((?:[^']|'')+)'|([A-Za-z])\2*|''|.", re.DOTALL)
_ISO = re.compile(r"yyyy-MM-dd(?:(?:'T'| )HH:mm(?::ss(?:\.S+)?)?(?:X+|Z|'Z')?)?")
_FIELDS = {
    "y": "%Y", "yy": "%y", "M": "%m", "MMM": "%b", "MMMM": "%B", "d": "%d", "D": "%j", "E": "%a", "EEEE": "%A",
    "H": "%H", "h": "%I", "a": "%p", "m": "%M", "s": "%S", "SSS": "%f", "z": "%Z", "Z": "%z", "X": "%z",
}  # fmt: skip


def strptime_format(pattern: str) -> str | None:
    """None for a pattern with a field that strptime lacks, such as the era."""
    if _ISO.fullmatch(pattern):
        return "ISO8601"
    parts = []
    for part in _PART.finditer(pattern):
        if not (letter := part[2]):
            parts.append((part[1] or part[0]).replace("''", "'").replace("%", "%%"))
        elif field := _FIELDS.get(part[0], _FIELDS.get(letter)):
            parts.append(field)
        else:
            return None
    # People write hh for a 24-hour clock, and Java lets them.
    return "".join("%H" if part == "%I" and "%p" not in parts else part for part in parts)
