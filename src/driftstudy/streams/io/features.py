"""For the callers that have yet to move to `FittedSchema`."""

from typing import Any

from driftstudy.base.errors import DataWarning
from driftstudy.streams.io.schema import FittedSchema

__all__ = ["DataWarning", "encode"]


def encode(data: Any, name: str) -> Any:
    return FittedSchema.fit(*data[:2], name=name, **data[2])[1] if isinstance(data, tuple) else data.stream(name)
