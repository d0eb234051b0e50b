//! Runs dx kernels on the arrays of NumPy, PyTorch and CuPy, on the device that holds them.
//!
//! A pyo3 function takes its arrays as [`Input`]s and [`Output`]s, which check the dtype and the
//! number of axes. [`run()`] then lends them to a closure as dx's views, with a queue on their
//! device. `cargo dx new NAME --python` makes a package around this.
//!
//! ```
//! use dx_python::{Input, Output};
//! use dx_runtime::prelude::*;
//! use pyo3::prelude::*;
//!
//! #[pyfunction]
//! fn transpose<'py>(x: Input<'py, f32, 2>) -> PyResult<Output<'py, f32, 2>> {
//!     let [rows, columns] = x.shape();
//!     let mut y = x.new_output([columns, rows])?;
//!     dx_python::run((&x, &mut y), |queue: &Queue, (x, y)| {
//!         queue.copy(x.permuted_axes([1, 0])?, y)
//!     })?;
//!     Ok(y)
//! }
//! ```
//!
//! Arrays cross through DLPack with no copy. On a GPU the work goes on the library's current
//! stream, and the call does not wait for it. So a [`KernelPanic`] may come from a later call, or
//! from [`synchronize()`].
//!
//! pyo3 does not compile for a GPU. Put this crate and pyo3 under
//! `[target.'cfg(not(target_arch = "nvptx64"))'.dependencies]`, and their users under `#[dx_host]`.

mod any_array;
mod arguments;
mod arrays;
mod element;
mod error;
mod export;
mod fork;
mod gpu;
mod host;
mod layout;
mod library;
mod loan;
mod overlap;
mod run;
mod tensor;

pub use any_array::AnyArray;
pub use arguments::{FlatInput, FlatOutput, Input, Output};
pub use arrays::Arrays;
pub use element::Element;
pub use error::{KernelPanic, to_exception};
pub use export::Array;
pub use run::{run, synchronize};

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Locks a mutex and ignores poisoning, as no lock in this crate guards anything that a panic could
/// leave half changed. A thread that holds one must not call Python, or it could wait for the GIL
/// while the GIL's holder waits for the lock.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
