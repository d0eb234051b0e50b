//! Running a closure on a call's arrays.

use dx_runtime::{Queue, Result};
use pyo3::prelude::*;

use crate::error::refuse;
use crate::gpu::{self, Gpu};
use crate::library::{self, Library};
use crate::loan::Loans;
use crate::tensor::ArrayDevice;
use crate::{AnyArray, Arrays, fork, host, to_exception};

/// Lends arrays from Python to a closure, as dx's views and with a queue on their device.
///
/// Arrays on the host get the CPU backend, and the work is done when this returns. Arrays on a GPU
/// get their library's current stream, and the work is only queued, as that library's own is. To
/// have a GPU's panic raised by the call that caused it, end the closure with `queue.wait()`.
///
/// The closure runs without the GIL. It should give all its work to the queue that it gets.
///
/// # Errors
///
/// | Exception | When |
/// |---|---|
/// | `ValueError` | The arrays are on different devices, two outputs overlap, the package lacks their backend, or there is no array |
/// | [`KernelPanic`](crate::KernelPanic) | A kernel has panicked. On a GPU it may be that of an earlier call on the stream |
/// | `RuntimeError` | The stream is capturing a CUDA graph |
///
/// The closure's own error is raised as [`to_exception`] says.
///
/// # Examples
///
/// ```
/// # use {dx_python::{FlatInput, FlatOutput}, dx_runtime::prelude::*, dx_std::prelude::*};
/// # use pyo3::prelude::*;
/// #[dx_global]
/// fn add_kernel(x: &[f32], y: Split<f32>) {
///     for (i, y) in y {
///         *y += x[i];
///     }
/// }
///
/// #[pyfunction]
/// fn add(x: FlatInput<'_, f32>, mut y: FlatOutput<'_, f32>) -> PyResult<()> {
///     x.check_same_shape(&y)?;
///     dx_python::run((&x, &mut y), |queue, arrays| {
///         queue.launch(Launch::auto(), add_kernel, arrays)
///     })
/// }
/// ```
pub fn run<A: Arrays, R: Send>(
    arrays: A,
    body: impl for<'a> FnOnce(&'a Queue, A::Views<'a>) -> Result<R> + Send,
) -> PyResult<R> {
    let mut list = Vec::new();
    arrays.list(&mut list);
    let outputs = Vec::from_iter(list.iter().copied().filter(|array| array.writes));
    let device = common_device(&list)?;
    check_outputs(&list)?;
    for output in outputs.iter().filter(|array| array.library == Library::Torch) {
        library::note_torch_write(&output.object)?;
    }

    let mut loans = arrays.loans(&outputs);
    let work = move |queue: &Queue| {
        loans.begin(queue)?;
        let result = body(queue, A::__views(&mut loans)?)?;
        loans.write_back(queue)?;
        // SAFETY: the CPU backend's work has ended. On a GPU, `gpu::Call` keeps the memory alive,
        // and puts the libraries' later work behind the queue's.
        unsafe { loans.hand_back(queue) };
        Ok(result)
    };
    let py = list[0].object.py();
    match device {
        ArrayDevice::Host => {
            let claims = Vec::from_iter(list.iter().map(|array| host::Claim::of(array)));
            py.detach(|| host::run(&claims, work)).map_err(to_exception)
        }
        ArrayDevice::Gpu(index) => gpu::Call::prepare(py, index, &list)?.run(py, work),
    }
}

fn common_device(arrays: &[&AnyArray<'_>]) -> PyResult<ArrayDevice> {
    let Some(first) = arrays.first().map(|array| array.tensor.device) else {
        refuse!("the call has no array to choose a device by; pass at least one");
    };
    for (array, number) in arrays.iter().zip(1..) {
        let device = array.tensor.device;
        if device != first {
            refuse!(
                "array 1 is on {first}, and array {number} on {device}; move them to one device"
            );
        }
    }
    Ok(first)
}

fn check_outputs(arrays: &[&AnyArray<'_>]) -> PyResult<()> {
    let outputs = || arrays.iter().zip(1..).filter(|(array, _)| array.writes);
    for (a, first) in outputs() {
        for (b, second) in outputs().filter(|&(_, second)| second > first) {
            if a.as_use().conflicts_with(b.as_use()) {
                refuse!(
                    "arrays {first} and {second} may overlap, and the function writes both; pass \
                     a copy of one"
                );
            }
        }
    }
    Ok(())
}

/// Waits for this module's work on every GPU, and raises `KernelPanic` if a kernel has panicked.
///
/// It also shows what kernels printed, and releases the arrays that were kept for them.
///
/// # Errors
///
/// The first error of the waits. Another stream may have one too, so call it again.
///
/// # Examples
///
/// ```
/// #[pyo3::pymodule]
/// mod kernels {
///     #[pymodule_export]
///     use dx_python::{KernelPanic, synchronize};
/// }
/// ```
#[pyfunction]
pub fn synchronize(py: Python<'_>) -> PyResult<()> {
    fork::check()?;
    let mut released = Vec::new();
    let wait = || Gpu::opened().into_iter().try_for_each(|gpu| gpu.wait(&mut released));
    py.detach(wait).map_err(to_exception)
}
