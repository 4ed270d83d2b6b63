"""The schema of a model that was saved in format 1, which pickled the reader of that time."""

from typing import Any

from driftstudy.streams.io.columns import Dialect
from driftstudy.streams.io.schema import Feature, FittedSchema
from driftstudy.streams.io.values import Levels


def schema_from_released(reader: Any) -> FittedSchema:
    """`reader` and the objects in it are stand-ins that hold the pickled attributes. Labels stay text."""
    coding, features = reader._coding, []
    for (name, known), place in zip(reader._features.items(), coding._places, strict=True):
        if known is None:
            features.append(Feature(name))
            continue
        if place.width:
            indicators = coding.names[place.start : place.start + place.levels]
            names = [indicator.removeprefix(f"{name}=") for indicator in indicators]
        else:  # Of a large category's levels, only what their spellings mean was kept.
            names = [detail or str(meaning) for meaning, detail in sorted(known.numbering, key=known.numbering.get)]
        features.append(Feature(name, place.width, _levels(names, known)))
    return FittedSchema(
        features,
        _levels(reader._class_names, reader._classes),
        reader._target,
        time=reader._time,
        arrival=reader._arrival,
        index=reader._index,
        dated=reader._dated,
        time_formats=dict(reader._time_formats),
        dialect=Dialect(reader._decimal),
        missing=reader._missing,
        layout=dict(reader._layout),
    )


def _levels(names: list[str], known: Any) -> Levels:
    return Levels(tuple(names), known.categories.numeric, known.categories.exact)
