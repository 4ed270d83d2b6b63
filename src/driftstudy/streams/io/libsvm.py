"""The sparse format of LIBSVM and SVMlight: a label, then index:value for each feature that is not 0."""

import io
import re
from collections.abc import Iterable
from itertools import islice

import numpy as np
import pandas as pd

from driftstudy.base.errors import UserError
from driftstudy.streams.io.table import RawTable, as_text, check_size

_NUMBER = r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
_ROW = re.compile(rf"(\S+)(?:\s+qid:[0-9]+)?((?:\s+[0-9]{{1,9}}:(?:{_NUMBER}|(?i:nan)))*)", re.ASCII)
_START = re.compile(rf"{_NUMBER}(?:,{_NUMBER})*\s+(?:qid|[0-9]+):{_NUMBER}(?:$|\s+[0-9]+:)")


def is_libsvm(sample: list[str]) -> bool:
    """By its first row that has a feature."""
    rows = (_content(line) for line in sample)
    return bool(_START.match(next((row for row in rows if len(row.split(None, 1)) > 1), "")))


def read_libsvm(lines: Iterable[str], skip: int) -> RawTable:
    """The columns are named by their indices, and the last is "label"."""
    from sklearn.datasets import load_svmlight_file

    labels, numbers, features = [], [], io.BytesIO()
    for number, line in islice(enumerate(lines, start=1), skip, None):
        if not (content := _content(line)):
            continue
        if not (row := _ROW.fullmatch(content)) or set(row[1]) & set(",:"):
            raise UserError(f"Line {number} is not a row of LIBSVM with one label, such as `1 3:0.5 7:2`. Correct it.")
        labels.append(row[1])  # As text, since scikit-learn would make one number of 1.1 and 1.10.
        numbers.append(number)
        features.write(f"0{row[2]}\n".encode())
    features.seek(0)
    try:
        X, _ = load_svmlight_file(features, zero_based=True)
    except ValueError as error:
        raise UserError(f"It is not valid LIBSVM: {error}") from None
    first = int(0 not in X.indices)
    check_size(len(labels), X.shape[1] - first + 1)
    columns = [pd.Series(column, copy=False) for column in X[:, first:].T.toarray(order="C")]
    names = [*map(str, range(first, X.shape[1])), "label"]
    return RawTable(names, [*columns, as_text(pd.Series(labels))], np.array(numbers), sparse=True)


def _content(line: str) -> str:
    return line.partition("#")[0].strip()
