"""Random seeds derived from names, so that no result depends on the order or number of jobs."""

import hashlib
import json


def derive_seed(*names: str | int) -> int:
    """A seed below 2**32, the widest range that every library accepts."""
    return int.from_bytes(hashlib.sha256(json.dumps(names).encode()).digest()[:4], "big")
