"""Order and lifetimes on a GPU. Streams are held up, so that a mistake must show."""

import gc
import subprocess
import sys
import weakref
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import dx_package
from dx_package import KernelPanic, saxpy, take_rows
from libraries import CuPy, Library, Torch, Wrapped, more

torch = pytest.importorskip("torch")
cupy = pytest.importorskip("cupy")

LEN = 1 << 16


@pytest.fixture(autouse=True)
def _idle_gpu() -> Iterator[None]:
    """Loading a kernel may wait for the GPU, which would hide a missing order."""
    for lib in [Torch("cuda"), CuPy()]:
        x = full(lib, 1)
        x += 1
        saxpy(1, x, x)
        lib.read(x + x)
        more.transposed(x.reshape(2, -1), False)
        take_rows(x.reshape(2, -1), lib.make([0]))
    torch.cuda._sleep(1)
    torch.cuda.synchronize()
    yield
    dx_package.synchronize()


@pytest.fixture(params=["torch", "cupy"])
def lib(request: pytest.FixtureRequest) -> Library:
    return Torch("cuda") if request.param == "torch" else CuPy()


def full(lib: Library, value: float) -> Any:
    if isinstance(lib, Torch):
        return torch.full((LEN,), float(value), device="cuda")
    return cupy.full(LEN, value, cupy.float32)


class SideStream:
    """A non-blocking stream, which is the library's current one in a `with`."""

    def __init__(self, lib: Library, is_external: bool = False) -> None:
        self.owner = cupy.cuda.Stream(non_blocking=True)
        self.handle = self.owner.ptr
        if isinstance(lib, CuPy):
            external = cupy.cuda.ExternalStream(self.handle) if is_external else None
            self.scope = external or self.owner
        else:
            stream = torch.cuda.Stream()
            if is_external:
                stream = torch.cuda.ExternalStream(self.handle)
            self.handle, self.scope = stream.cuda_stream, torch.cuda.stream(stream)
        # The first call on a stream allocates, and so may wait.
        with self:
            x = full(lib, 0)
            saxpy(1, x, full(lib, 0))
            lib.read(x + x)

    def __enter__(self) -> "SideStream":
        self.scope.__enter__()
        return self

    def __exit__(self, *error: object) -> None:
        self.scope.__exit__(*error)

    def stall(self) -> None:
        """Queues about 100 ms of work."""
        with torch.cuda.stream(torch.cuda.ExternalStream(self.handle)):
            torch.cuda._sleep(200_000_000)

    def is_busy(self) -> bool:
        return not torch.cuda.ExternalStream(self.handle).query()


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("is_external", [False, True])
def test_a_call_is_in_order_and_does_not_wait(lib: Library, is_external: bool) -> None:
    with SideStream(lib, is_external) as stream:
        x, y = full(lib, 1), full(lib, 1)
        stream.stall()
        x += 1
        saxpy(10, x, y)
        assert stream.is_busy()
        x += 1
        assert_array_equal(lib.read(x + y), 3 + 21)


def test_two_libraries_on_two_streams() -> None:
    ours, theirs = Torch("cuda"), CuPy()
    for stalled in range(2):
        with SideStream(ours) as first, SideStream(theirs) as second:
            x, y = full(ours, 1), full(theirs, 1)
            [first, second][stalled].stall()
            x += 1
            y += 1
            saxpy(10, x, y)
            x += 1
            assert_array_equal(theirs.read(y), 22)


def test_an_unknown_library_is_waited_for(lib: Library) -> None:
    with SideStream(lib) as stream:
        x, y = full(lib, 1), full(lib, 1)
        stream.stall()
        x += 1
        saxpy(10, Wrapped(x), Wrapped(y))
        assert not stream.is_busy()
        assert_array_equal(lib.read(y), 21)


@pytest.mark.parametrize("is_same_stream", [False, True])
def test_an_array_freed_while_its_kernel_is_queued(
    lib: Library, is_same_stream: bool
) -> None:
    user = SideStream(lib)
    maker = user if is_same_stream else SideStream(lib)
    with maker:
        x, y = full(lib, 2), full(lib, 1)
    torch.cuda.synchronize()
    with user:
        user.stall()
        saxpy(10, x, y)
    del x
    with maker:
        others = [full(lib, -1) for _ in range(2)]
    assert user.is_busy()
    torch.cuda.synchronize()
    assert_array_equal(lib.read(y), 21)
    assert_array_equal(lib.read(others[0]), -1)


def test_held_arrays_are_released() -> None:
    x = full(CuPy(), 1)
    saxpy(1, x, x)
    alive = weakref.ref(x)
    del x
    dx_package.synchronize()
    assert alive() is None


def test_a_loop_far_ahead_of_the_gpu_holds_little_memory() -> None:
    pool, total = cupy.get_default_memory_pool(), cupy.cuda.Device().mem_info[1]
    y, most = cupy.zeros(total // 400, cupy.float32), 0
    with SideStream(CuPy()) as stream:
        torch.cuda.synchronize()
        stream.stall()
        for _ in range(30):
            saxpy(1, cupy.ones_like(y), y)
            most = max(most, pool.used_bytes())
        assert (float(y.min()), float(y.max())) == (30, 30)
    assert most < total // 10


def test_a_consumer_on_another_stream_follows_the_producer(lib: Library) -> None:
    producer, consumer = SideStream(lib), SideStream(lib)
    with producer:
        x = full(lib, 1)
        more.transposed(x.reshape(2, -1), False)
        producer.stall()
        x += 6
        array = more.transposed(x.reshape(2, -1), False)
    with consumer:
        taken = lib.module.from_dlpack(array)
        assert producer.is_busy()
        assert_array_equal(lib.read(taken), 7)


def test_a_later_call_raises_a_panic(lib: Library) -> None:
    with SideStream(lib) as stream:
        x, rows = full(lib, 1), lib.make([2])
        stream.stall()
        take_rows(x.reshape(2, -1), rows)
        torch.cuda.synchronize()
        with pytest.raises(KernelPanic, match=r"take_rows.*src/lib\.rs:16"):
            saxpy(1, x, x)
        saxpy(1, x, x)
        assert_array_equal(lib.read(x), 4)


def test_a_panic_that_nothing_raised_is_printed_at_exit() -> None:
    program = """
import cupy, dx_package
matrix, rows = cupy.asarray([[1.0]], "float32"), cupy.asarray([1])
with cupy.cuda.Stream():
    try:
        dx_package.take_rows(matrix, rows)
    except dx_package.KernelPanic as panic:
        raise SystemExit(str(panic))
"""
    ran = subprocess.run([sys.executable, "-c", program], capture_output=True)
    assert ran.returncode in [0, 1]
    assert b"panicked at src/lib.rs:16" in ran.stderr


def test_threads_with_streams_of_their_own(lib: Library) -> None:
    def count(stream: SideStream) -> Any:
        with stream:
            x, y = full(lib, 1), full(lib, 0)
            for _ in range(200):
                saxpy(1, x, y)
                y += 1
            return lib.read(y)

    with ThreadPoolExecutor(4) as pool:
        assert_array_equal(
            list(pool.map(count, [SideStream(lib) for _ in "1234"])), 400
        )


def test_the_per_thread_default_stream() -> None:
    with cupy.cuda.Stream.ptds:
        x = full(CuPy(), 1)
        saxpy(1, x, x)
        assert_array_equal(x.get(), 2)


def test_managed_and_pinned_memory() -> None:
    managed = cupy.ndarray(4, cupy.float32, cupy.cuda.malloc_managed(16))
    managed.fill(1)
    pinned = torch.ones(4).pin_memory()
    for x in [managed, pinned]:
        saxpy(1, x, x)
        assert x.tolist() == [2, 2, 2, 2]


def test_arrays_on_two_devices_are_refused(lib: Library) -> None:
    with pytest.raises(ValueError, match="array 1 is on cpu, and array 2 on cuda:0"):
        saxpy(1, np.ones(LEN, np.float32), full(lib, 1))


def test_a_capture_is_refused_and_stays_valid() -> None:
    x, graph = full(Torch("cuda"), 1), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        x += 1
        with pytest.raises(RuntimeError, match="capturing"):
            saxpy(1, x, x)
    graph.replay()
    assert_array_equal(x.cpu(), 2)


def test_many_short_lived_streams() -> None:
    """It comes last, since later streams are not adopted."""
    for _ in range(100):
        with cupy.cuda.Stream(non_blocking=True):
            x = full(CuPy(), 1)
            saxpy(1, x, x)
            assert_array_equal(x.get(), 2)
    gc.collect()
