"""For the callers that have yet to move to `FittedSchema`."""

from typing import Any

from driftstudy.streams.io.history import _understand
from driftstudy.streams.io.roles import Keys
from driftstudy.streams.io.sources import LAYOUT_KEYS, read_table

__all__ = ["interpret", "read_dataset", "read_table"]


def read_dataset(source: Any, y: Any = None, **keys: Any) -> Any:
    return source, y, keys


def interpret(table: Any, **keys: Any) -> Any:
    history: Any = _understand(table, Keys(**{k: v for k, v in keys.items() if k not in (*LAYOUT_KEYS, "label_file")}))
    history.target = history.schema.target
    return history
