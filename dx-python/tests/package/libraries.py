"""One way to make and read the arrays of each library."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pytest
from numpy.typing import NDArray

import dx_package

# The functions of more.rs.
more: Any = vars(dx_package)["more"]


@dataclass
class Layout:
    """A view of a flat array, in elements."""

    first: int
    shape: Sequence[int]
    strides: Sequence[int]

    def offsets(self) -> NDArray[np.intp]:
        """The index in the flat array of each element."""
        steps = zip(np.indices(self.shape, np.intp), self.strides, strict=True)
        start = np.full(self.shape, self.first, np.intp)
        return np.asarray(sum((index * stride for index, stride in steps), start))


class Library:
    """NumPy."""

    has_negative_strides = True

    def __init__(self) -> None:
        self.module: Any = np

    def make(self, values: Any) -> Any:
        return self.module.array(values)

    def read(self, array: Any) -> NDArray[Any]:
        return np.array(array)

    def view(self, flat: Any, layout: Layout) -> Any:
        strides = [stride * flat.itemsize for stride in layout.strides]
        return np.lib.stride_tricks.as_strided(
            flat[layout.first :], layout.shape, strides
        )


class Torch(Library):
    has_negative_strides = False

    def __init__(self, device: str) -> None:
        self.module = pytest.importorskip("torch")
        self.device = device
        if device == "cuda" and not self.module.cuda.is_available():
            pytest.skip("PyTorch has no GPU")

    def make(self, values: Any) -> Any:
        return self.module.tensor(np.array(values), device=self.device)

    def read(self, array: Any) -> NDArray[Any]:
        return np.array(array.cpu().numpy())

    def view(self, flat: Any, layout: Layout) -> Any:
        return flat.as_strided(layout.shape, layout.strides, layout.first)


class CuPy(Library):
    def __init__(self) -> None:
        self.module = pytest.importorskip("cupy")
        if not self.module.cuda.is_available():
            pytest.skip("CuPy has no GPU")

    def read(self, array: Any) -> NDArray[Any]:
        return np.array(array.get())

    def view(self, flat: Any, layout: Layout) -> Any:
        strides = [stride * flat.itemsize for stride in layout.strides]
        first = flat.data + layout.first * flat.itemsize
        return self.module.ndarray(layout.shape, flat.dtype, first, strides)


class Wrapped:
    """The array of a library that dx does not know."""

    def __init__(self, array: Any) -> None:
        self.array = array

    def __dlpack_device__(self) -> Any:
        return self.array.__dlpack_device__()

    def __dlpack__(self, **options: Any) -> Any:
        return self.array.__dlpack__(**options)
