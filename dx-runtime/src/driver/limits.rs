//! The limits that a device and a compiled kernel set on a launch.

use super::code::Code;
use crate::DeviceInfo;
use crate::types::shape::{DEFAULT_THREADS, MAX_SHARED_BYTES, Shape, count};

pub struct Limits {
    /// The most threads that a block may have on this device.
    pub threads: usize,
    /// The block size that runs the kernel fastest. It is below the default only for
    /// [`SmallerBlocks::Split`].
    pub cover_threads: usize,
    pub smaller_blocks: SmallerBlocks,
    /// The size of the kernel's static shared arrays, where that is known before it runs.
    pub shared_bytes: usize,
    /// The limit on static and dynamic shared memory together.
    pub shared_room: usize,
}

/// What `Launch::cover` may do if the device has no room for the usual block.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SmallerBlocks {
    /// The kernel can observe its block, so the launch is refused.
    Refuse,
    /// The kernel cannot observe its block, so each is cut into equal parts.
    Split,
    /// The kernel is foreign and may declare a limit, so the size is covered with smaller blocks.
    Cover,
}

impl Limits {
    /// The limits that hold on every backend.
    pub const PORTABLE: Self = Self {
        threads: usize::MAX,
        cover_threads: DEFAULT_THREADS,
        smaller_blocks: SmallerBlocks::Refuse,
        shared_bytes: 0,
        shared_room: MAX_SHARED_BYTES,
    };

    /// What is known before the kernel is built.
    #[inline]
    pub fn of<'a>(kernel: &Code, device: impl FnOnce() -> &'a DeviceInfo) -> Self {
        let lifted = (kernel.cuda_only || kernel.is_foreign()).then(device);
        let room = lifted.and_then(|device| device.max_cuda_only_shared_bytes);
        Self { shared_room: room.unwrap_or(MAX_SHARED_BYTES), ..Self::PORTABLE }
    }

    /// Whether a build's limits allow a shape that has passed those of [`of`](Self::of).
    pub fn admit(&self, shape: &Shape) -> bool {
        count(shape.block) <= self.threads
            && shape.shared_bytes + self.shared_bytes <= self.shared_room
    }
}

#[cfg(any(dx_cuda, dx_opencl))]
impl SmallerBlocks {
    pub fn of(kernel: &Code, plan: &dx_ptx::Plan) -> Self {
        if kernel.is_foreign() {
            Self::Cover
        } else if plan.observes_block() {
            Self::Refuse
        } else {
            Self::Split
        }
    }
}
