"""Keeping text from being run as a formula when a CSV file is opened in a spreadsheet."""

import re

_FORMULA = re.compile(r"'*[=+\-@\t\r].", re.DOTALL)
_FIGURES = re.compile(r"[+-]\d[\d.,]*(e[+-]?\d+)?( ± [\d.]+)?")


def looks_like_formula(text: str) -> bool:
    return bool(_FORMULA.match(text)) and not _FIGURES.fullmatch(text)


def guard(text: str) -> str:
    """A leading apostrophe, the spreadsheets' own mark for text."""
    return f"'{text}" if looks_like_formula(text) else text


def unguard(text: str) -> str:
    return text[1:] if text.startswith("'") and looks_like_formula(text[1:]) else text
