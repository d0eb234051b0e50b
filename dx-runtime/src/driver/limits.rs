//! The limits that a device and a compiled kernel set on a launch.

use super::code::Code;
use crate::DeviceInfo;
use crate::types::shape::{DEFAULT_THREADS, MAX_SHARED_BYTES, Shape, count};

pub struct Limits {
    /// The most threads that a block may have on this device.
    pub threads: usize,
    /// The threads that `Launch::cover` puts in a block, unless the user has said otherwise.
    pub cover_threads: usize,
    /// The size of the kernel's static shared arrays, where that is known before it runs.
    pub shared_bytes: usize,
    /// The limit on static and dynamic shared memory together.
    pub shared_room: usize,
}

impl Limits {
    /// The limits that hold on every backend.
    pub const PORTABLE: Self = Self {
        threads: usize::MAX,
        cover_threads: DEFAULT_THREADS,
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
