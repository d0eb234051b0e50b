//! The built-in kernel that copies between strided views.
//!
//! Drivers' rectangular copies have three axes at most, need the innermost to be contiguous, and
//! are slow when it is short, as it is in a halo along the last axis. One kernel serves every
//! layout, and is ordered and recorded as any launch is.

#[cfg(dx_cpu)]
mod native;
#[cfg(any(dx_cuda, dx_opencl))]
mod ptx;

use dx_abi::MAX_AXES;

#[cfg(any(dx_cuda, dx_opencl))]
pub use self::ptx::StridedKernels;
use super::arguments::Arguments;
use super::launch::Launch;
use super::loaded::Loaded;
use super::table::Kernels;
use crate::Result;
use crate::driver::PtxSupport;
use crate::memory::allocation::RegionRef;
use crate::memory::context::Context;
use crate::memory::value::words_of;

/// The most axes in a copy: those of an array, and one for the words of an element.
const AXES: usize = MAX_AXES + 1;
/// The widest word that a thread moves, in bytes.
const MAX_WIDTH: usize = 16;

/// One axis of a copy, with its strides in bytes.
#[derive(Clone, Copy, dx_std::Pod)]
#[repr(C)]
pub struct Axis {
    pub len: usize,
    /// It is negative, in two's complement, along an axis that is flipped.
    pub from: usize,
    pub to: usize,
}

/// The kernel's argument after its two addresses.
#[derive(Clone, Copy, dx_std::Pod)]
#[repr(C)]
struct Plan {
    /// The innermost comes first, and unused ones have a length of 1.
    axes: [Axis; AXES],
    /// The size of a word in bytes. Both addresses and all strides are multiples of it.
    width: usize,
}

/// A copy that is ready to launch.
pub struct StridedCopy<'a> {
    from: RegionRef<'a>,
    /// The bytes of `from` before the first element that is copied.
    first: usize,
    to: RegionRef<'a>,
    plan: Plan,
}

impl<'a> StridedCopy<'a> {
    /// The copy of elements of `size` bytes, unless it moves nothing. Each region starts at its
    /// side's first element and holds all the others, and no two elements of `to` may overlap.
    pub fn new(
        from: RegionRef<'a>,
        to: RegionRef<'a>,
        size: usize,
        mut outer: Vec<Axis>,
    ) -> Option<Self> {
        if size == 0 || outer.iter().any(|axis| axis.len == 0) {
            return None;
        }
        outer.retain(|axis| axis.len != 1);
        // In the order of the target's strides, neighbouring threads write neighbouring words.
        outer.sort_by_key(|axis| axis.to);
        // Axes that are contiguous on both sides merge into one.
        let mut axes = vec![Axis { len: size, from: 1, to: 1 }];
        for axis in outer {
            let inner = axes.last_mut().expect("the bytes of an element come first");
            if (axis.from, axis.to) == (inner.from.wrapping_mul(inner.len), inner.to * inner.len) {
                inner.len *= axis.len;
            } else {
                axes.push(axis);
            }
        }

        let run = axes[0].len;
        let strides = axes[1..].iter().fold(0, |bits, axis| bits | axis.from | axis.to);
        let width = 1 << (from.start | to.start | run | strides | MAX_WIDTH).trailing_zeros();
        axes[0] = Axis { len: run / width, from: width, to: width };
        axes.retain(|axis| axis.len != 1);
        axes.resize(AXES, Axis { len: 1, from: 0, to: 0 });
        let axes = axes.try_into().ok().expect("it has been resized");
        Some(Self { from, first: 0, to, plan: Plan { axes, width } })
    }

    /// The copy for a source with negative strides, whose first element is not its lowest.
    pub fn starting_at(self, first: usize) -> Self {
        Self { first, ..self }
    }

    /// Gives `submit` the kernel for this device, with its launch and its arguments.
    pub fn launch(
        &self,
        kernels: &Kernels,
        context: &Context,
        submit: impl FnOnce(&Loaded, Launch, &mut Arguments<'_>) -> Result<()>,
    ) -> Result<()> {
        let mut arguments = Arguments::new();
        arguments.push_buffer_at(self.from, self.first);
        arguments.push_buffer(self.to);
        arguments.push_words(&words_of(self.plan));
        match context.capabilities.ptx {
            #[cfg(dx_cpu)]
            PtxSupport::None => {
                submit(kernels.get(native::instance()), native::launch(&self.plan), &mut arguments)
            }
            #[cfg(any(dx_cuda, dx_opencl))]
            PtxSupport::Native | PtxSupport::Translated => {
                let kernel = kernels.strided.for_width(self.plan.width);
                submit(kernel, ptx::launch(&self.plan), &mut arguments)
            }
            #[allow(unreachable_patterns, reason = "only some backends may be built")]
            _ => unreachable!("no backend that is built has these capabilities"),
        }
    }
}
