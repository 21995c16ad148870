"""The size limit that every image decoder checks before it decodes."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from benchside.core.errors import InputError

Image = NDArray[Any]

MAX_DECODED_BYTES = 2**30


def shape_text(shape: Sequence[int]) -> str:
    return " × ".join(map(str, shape))


def check_size(path: Path, shape: Sequence[int], bytes_each: int) -> None:
    if math.prod(shape) * bytes_each > MAX_DECODED_BYTES:
        raise InputError(
            f"{path} declares {shape_text(shape)} values, which is over the limit of {MAX_DECODED_BYTES // 2**30} GiB "
            "once decoded. Split it, or save it with a smaller pixel type."
        )
