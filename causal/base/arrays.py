"""The type of every array, in Python and in kernels."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
