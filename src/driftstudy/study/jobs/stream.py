"""Generate or read every replicate of one stream."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from driftstudy.streams.labelling import find_regions
from driftstudy.streams.loading import is_random, load_stream
from driftstudy.streams.seeding import Seeds
from driftstudy.streams.storage import save_replicates
from driftstudy.streams.stream import Stream


def main(spec: dict[str, Any], inputs: list[Path], output: Path) -> None:
    save_replicates(output, _replicates(spec))


def _replicates(spec: dict[str, Any]) -> Iterator[Stream]:
    stream = None
    for replicate in range(spec["replicates"]):
        seeds = Seeds(**spec["seeds"], replicate=replicate)
        if stream is None or is_random(spec["recipe"]):
            stream = load_stream(spec["name"], spec["recipe"], seeds.rows)
        # Found here, once for all methods, and whatever the labellings, so that a new labelling leaves this file be.
        yield replace(stream, regions=find_regions(stream, seeds.regions))
