//! The backends, each of which implements the traits of [`driver`](crate::driver).
//!
//! A new backend needs a folder in this one, a feature, a [`Backend`] in `Backend::ALL`, and an arm
//! in each of [`enabled`] and [`find`].

#[cfg(dx_cpu)]
mod cpu;
#[cfg(dx_cuda)]
mod cuda;
#[cfg(any(dx_cuda, dx_opencl))]
mod gpu;
#[cfg(dx_opencl)]
mod opencl;
mod print;

use std::any::Any;

use crate::driver::Found;
use crate::error::fail;
use crate::{Backend, Result};

pub fn enabled(backend: Backend) -> bool {
    match backend {
        Backend::Cuda => cfg!(dx_cuda),
        Backend::OpenCl => cfg!(dx_opencl),
        Backend::Cpu => cfg!(dx_cpu),
    }
}

/// The backend's devices. If there are none, the error is `NoDevice` and says why.
pub fn find(backend: Backend) -> Result<Vec<Found>> {
    match backend {
        #[cfg(dx_cuda)]
        Backend::Cuda => cuda::find(),
        #[cfg(dx_opencl)]
        Backend::OpenCl => opencl::find(),
        #[cfg(dx_cpu)]
        Backend::Cpu => Ok(vec![cpu::find()]),
        #[allow(unreachable_patterns, reason = "all the backends may be built")]
        _ => fail!(
            NoDevice,
            "this program was built without the {backend} backend; turn on dx-runtime's feature \
             `{backend}`"
        ),
    }
}

/// The width of a fill's pattern: the largest power of two up to `widest` that divides both its
/// offset and its size.
#[cfg(any(dx_cuda, dx_opencl))]
fn fill_width(to: crate::driver::Span<'_>, bytes: usize, widest: usize) -> usize {
    1 << (to.offset | bytes | widest).trailing_zeros()
}

/// Downcasts a trait object of `driver` to the backend's own type.
fn own<T: Any>(object: &dyn Any) -> &T {
    object.downcast_ref().expect("a backend is only given its own objects")
}
