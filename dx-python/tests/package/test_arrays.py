"""What holds for every library and device. NumPy gives the expected values."""

import gc
import itertools
import random
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import dx_package
from dx_package import KernelPanic, saxpy, take_rows
from libraries import CuPy, Layout, Library, Torch, Wrapped, more

FLAT_LEN = 512


@pytest.fixture(params=["numpy", "torch-cpu", "torch-cuda", "cupy"])
def lib(request: pytest.FixtureRequest) -> Library:
    name, _, device = request.param.partition("-")
    if name == "torch":
        return Torch(device)
    return CuPy() if name == "cupy" else Library()


def floats(*shape: int) -> Any:
    return np.random.default_rng(0).standard_normal(shape, np.float32)


def random_layout(
    rng: random.Random, lib: Library, shape: list[int], may_repeat: bool
) -> Layout:
    """A slice with steps of a transposed array, or else any small strides."""
    strides, reach = [0] * len(shape), 1
    for axis in rng.sample(range(len(shape)), len(shape)):
        stride = reach * rng.choice([1, 1, 2])
        reach = stride * max(shape[axis], 1)
        strides[axis] = rng.choice([0, 1, 3, 7]) if may_repeat else stride
        if lib.has_negative_strides and rng.random() < 0.2:
            strides[axis] *= -1
    axes = zip(shape, strides, strict=True)
    below = sum(max(-stride * (length - 1), 0) for length, stride in axes)
    return Layout(below + rng.randrange(24), shape, strides)


def test_any_strides_and_any_overlap(lib: Library) -> None:
    rng = random.Random(1)
    for _ in range(400):
        shape = rng.choices([0, 1, 2, 3], [1, 6, 10, 10], k=3)
        x = random_layout(rng, lib, shape, may_repeat=rng.random() < 0.4)
        y = random_layout(rng, lib, shape, may_repeat=False)
        expected = np.arange(FLAT_LEN, dtype=np.int32)
        flat = lib.make(expected)

        more.accumulate(lib.view(flat, x), lib.view(flat, y))
        expected[y.offsets()] = 3 * expected[y.offsets()] + expected[x.offsets()]
        assert_array_equal(lib.read(flat), expected, f"{x}, {y}")


def test_flat_arguments_of_any_shape(lib: Library) -> None:
    rng = random.Random(2)
    for _ in range(400):
        shape = rng.choices([0, 1, 2, 3], [1, 6, 10, 10], k=rng.randrange(4))
        x = random_layout(rng, lib, shape, may_repeat=rng.random() < 0.4)
        y = random_layout(rng, lib, shape, may_repeat=False)
        expected = floats(FLAT_LEN)
        flat = lib.make(expected)

        saxpy(0.3, lib.view(flat, x), lib.view(flat, y))
        expected[y.offsets()] += np.float32(0.3) * expected[x.offsets()]
        assert_array_equal(lib.read(flat), expected, f"{x}, {y}")


def test_two_outputs_are_refused_just_where_they_overlap(lib: Library) -> None:
    rng, refused = random.Random(3), 0
    for _ in range(400):
        shapes = [rng.choices([1, 2, 3], k=rng.randrange(4)) for _ in range(2)]
        a, b = (random_layout(rng, lib, shape, may_repeat=False) for shape in shapes)
        expected = np.zeros(FLAT_LEN, np.int32)
        flat = lib.make(expected)

        if np.intersect1d(a.offsets(), b.offsets()).size:
            with pytest.raises(ValueError, match="arrays 1 and 2 may overlap"):
                more.number(lib.view(flat, a), lib.view(flat, b))
            refused += 1
        else:
            more.number(lib.view(flat, a), lib.view(flat, b))
            expected[a.offsets()], expected[b.offsets()] = 1, 2
        assert_array_equal(lib.read(flat), expected, f"{a}, {b}")
    assert 20 < refused < 380


def test_large_arrays(lib: Library) -> None:
    matrix, rows = floats(300, 500), np.arange(499, -1, -2)
    on_device = lib.make(matrix)
    taken = take_rows(on_device.T, lib.make(rows))
    assert type(taken) is type(on_device)
    assert_array_equal(lib.read(taken), matrix.T[rows])

    saxpy(0.3, on_device[:-1], on_device[1:])
    matrix[1:] += np.float32(0.3) * matrix[:-1]
    assert_array_equal(lib.read(on_device), matrix)

    halves = lib.make(np.zeros((300, 500), np.int32))
    more.number(halves[:, ::2], halves[:, 1::2])
    assert_array_equal(lib.read(halves), np.tile([1, 2], (300, 250)))


def test_strided_and_broadcast_inputs_are_not_copied(lib: Library) -> None:
    flat = lib.make(np.zeros(FLAT_LEN, np.int32))
    for strides in [[1, 50, 4], [0, 7, 0]]:
        assert more.strides(lib.view(flat, Layout(3, [2, 3, 4], strides))) == strides


def test_empty_arrays(lib: Library) -> None:
    for shape, rows in itertools.product([(0, 3), (3, 0), (3, 3)], [[], [0]]):
        if not (shape[0] == 0 and rows):
            matrix, indices = floats(*shape), np.array(rows, np.int64)
            taken = take_rows(lib.make(matrix), lib.make(indices))
            assert_array_equal(lib.read(taken), matrix[indices], strict=True)


def test_more_than_six_axes(lib: Library) -> None:
    values = floats(*[3] * 7)
    x, y = lib.make(values), lib.make(values)
    saxpy(1, x[..., ::2], y[..., :2])
    values[..., :2] += values[..., ::2]
    assert_array_equal(lib.read(y), values)

    gaps = (slice(2),) * 7
    with pytest.raises(ValueError, match="more than 6 axes; pass a contiguous copy"):
        saxpy(1, x[gaps], y[gaps])


@pytest.mark.parametrize("dtype", ["uint8", "float16", "complex64"])
def test_other_dtypes(lib: Library, dtype: str) -> None:
    if not hasattr(more, f"copy_{dtype}"):
        pytest.skip("the wheel lacks the features half and num-complex")
    values = np.arange(15).reshape(3, 5).astype(dtype)
    copy = getattr(more, f"copy_{dtype}")(lib.make(values)[:, 1::2])
    assert_array_equal(lib.read(copy), values[:, 1::2], strict=True)


def test_a_wrong_argument_is_refused_and_nothing_is_written(lib: Library) -> None:
    y = lib.make(np.zeros(3, np.float32))
    for dtype in ["float64", "int32", "bool"]:
        with pytest.raises(TypeError, match=f"of float32, and got one of {dtype}"):
            saxpy(1, lib.make(np.ones(3, dtype)), y)
    with pytest.raises(TypeError, match="got `list`"):
        saxpy(1, [1.0, 2.0, 3.0], y)  # type: ignore[arg-type]
    with pytest.raises(ValueError, match=r"one shape, and got \(3, 1\) and \(3,\)"):
        saxpy(1, lib.make(floats(3, 1)), y)
    with pytest.raises(ValueError, match=r"of 2 axes, and got one of shape \(\)"):
        take_rows(lib.make(np.float32(1)), lib.make([0]))
    with pytest.raises(ValueError, match="may share memory"):
        saxpy(1, lib.make(floats(3)), lib.view(y, Layout(0, [3], [0])))
    assert_array_equal(lib.read(y), 0)


def test_an_optional_array(lib: Library) -> None:
    b = lib.make(np.zeros(2, np.int32))
    more.number(None, b)
    assert_array_equal(lib.read(b), 2)
    with pytest.raises(ValueError, match="no array"):
        more.number(None, None)


def take_rows_and_wait(matrix: Any, rows: Any) -> Any:
    taken = take_rows(matrix, rows)
    dx_package.synchronize()
    return taken


def test_a_panic_is_raised_once_with_its_line(lib: Library) -> None:
    matrix = lib.make(floats(4, 5))
    for row in [4, -1]:
        with pytest.raises(KernelPanic, match="index out of bounds") as raised:
            take_rows_and_wait(matrix, lib.make([0, row]))
        panic = raised.value
        assert panic.kernel == "dx_package::take_rows"
        # That is the line of the template's `matrix[[...]]`.
        assert (panic.file, panic.line) == ("src/lib.rs", 16)
        assert "src/lib.rs:16:" in str(panic)
    taken = take_rows_and_wait(matrix, lib.make([3]))
    assert_array_equal(lib.read(taken), floats(4, 5)[[3]])


def test_threads_that_write_one_array_lose_no_update(lib: Library) -> None:
    x, y = (lib.make(np.full(10_000, value, np.float32)) for value in [1, 0])
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: saxpy(1, x, y), range(100)))
    assert_array_equal(lib.read(y), 100)


def test_an_array_of_dx_outlives_its_python_object(lib: Library) -> None:
    values = floats(1000)
    array = more.positives(lib.make(values))
    assert (array.shape, array.dtype) == (values[values > 0].shape, "float32")
    first, second = lib.module.from_dlpack(array), lib.module.from_dlpack(array)
    del array
    gc.collect()
    # This would take the same block from dx's pool.
    more.positives(lib.make(2 * values))
    assert_array_equal(lib.read(first), values[values > 0])
    first[0] = -1
    assert lib.read(second)[0] == -1

    none = lib.module.from_dlpack(more.positives(lib.make(-abs(values))))
    assert lib.read(none).shape == (0,)


def test_an_array_of_dx_has_strides_and_a_flag(lib: Library) -> None:
    values = floats(3, 4)
    writable, frozen = (more.transposed(lib.make(values), it) for it in [False, True])
    saxpy(1, frozen, writable)
    assert_array_equal(lib.read(lib.module.from_dlpack(writable)), 2 * values.T)
    with pytest.raises(ValueError, match="read-only"):
        saxpy(1, writable, frozen)


def test_an_unknown_library(lib: Library) -> None:
    values = floats(3, 4)
    x, y = lib.make(values), lib.make(values)
    saxpy(1, Wrapped(x), Wrapped(y))
    taken = take_rows(Wrapped(y), lib.make([2, 2]))
    assert_array_equal(lib.read(lib.module.from_dlpack(taken)), 2 * values[[2, 2]])
