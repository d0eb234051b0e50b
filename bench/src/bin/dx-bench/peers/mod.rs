//! Running what dx is compared with, on dx's own contexts and buffers.

pub mod cpu;
pub mod cuda;
pub mod nvcc;
pub mod opencl;
pub mod twins;

use std::ffi::c_void;

use anyhow::Result;
use dx_runtime::{Launch, Pod};

/// A kernel or a queue, as its driver knows it.
pub type Handle = *mut c_void;

/// The most arguments that a peer kernel takes.
const MAX_ARGUMENTS: usize = 12;

/// The bytes of a peer kernel's argument.
#[derive(Clone, Copy)]
pub struct Argument {
    words: [u64; 4],
    size: usize,
}

impl Argument {
    pub fn of<T: Pod>(value: T) -> Self {
        const { assert!(size_of::<T>() <= 32) };
        let mut words = [0; 4];
        // SAFETY: `words` has room for the value, by the assertion above.
        unsafe { words.as_mut_ptr().cast::<T>().write_unaligned(value) };
        Self { words, size: size_of::<T>() }
    }

    /// A size as an `int`, since a peer's sizes and indices have 32 bits.
    pub fn size(size: usize) -> Self {
        Self::of(i32::try_from(size).expect("no row is that large"))
    }

    fn pointer(&self) -> *const c_void {
        self.words.as_ptr().cast()
    }
}

/// The shape of a launch, which dx and its peer share.
#[derive(Clone, Copy)]
pub struct Shape {
    pub grid: [usize; 2],
    pub block: [usize; 2],
    /// The size of the grid along z.
    pub layers: usize,
}

impl Shape {
    /// A thread for each element, in blocks of 256.
    pub fn line(len: usize) -> Self {
        Self::cover([len, 1], [256, 1])
    }

    pub fn cover(size: [usize; 2], block: [usize; 2]) -> Self {
        Self { grid: [0, 1].map(|axis| size[axis].div_ceil(block[axis])), block, layers: 1 }
    }

    pub fn launch(self) -> Launch {
        Launch::new((self.grid[0], self.grid[1], self.layers), (self.block[0], self.block[1]))
    }
}

/// A driver's own calls, with nothing of dx in between.
pub trait Driver {
    /// The kernel of this name in `peers/`.
    fn kernel(&self, name: &str) -> Result<Handle>;

    /// A queue as a program without dx would make it.
    fn plain_queue(&self) -> Handle;

    /// Queues a kernel. The device's context must be current, as it is right after
    /// [`kernel`](Self::kernel) or a call of dx on this device.
    ///
    /// # Safety
    ///
    /// The handles must be this driver's, and the arguments those that the kernel declares. Its
    /// buffers must be as large as the sizes and the shape make it assume, and outlive the work.
    unsafe fn launch(
        &self,
        queue: Handle,
        kernel: Handle,
        shape: Shape,
        arguments: &[Argument],
    ) -> Result<()>;

    /// Waits for [`plain_queue`](Self::plain_queue).
    fn finish(&self) -> Result<()>;
}
