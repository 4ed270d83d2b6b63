"""The array type and the label marker that streams and learners agree on."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]

# Class codes are 0..C-1, so this cannot collide with a user's class, even one called "-1".
UNLABELLED = -1
