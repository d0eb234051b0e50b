//! Setting a kernel's arguments. OpenCL keeps them between launches, so only changed ones are set.

use std::ffi::c_void;
use std::ptr;

use opencl3::kernel::set_kernel_arg;
use opencl3::types::{cl_int, cl_mem};

use super::api::Owned;

/// An argument that follows the parameter buffer.
#[derive(Clone, Copy)]
pub enum Argument<'a> {
    Buffer(&'a Owned),
    /// Local memory of this many bytes.
    Local(usize),
}

/// The arguments that one kernel was last given. Every launch of that kernel must go through it.
#[derive(Default)]
pub struct ArgumentCache {
    /// The kernel's [`Owned::id`].
    kernel: Option<u64>,
    /// The first argument, or nothing if it is not set.
    words: Vec<u64>,
    /// For each later argument that is set, a buffer's [`Owned::id`] or the size of local memory. A
    /// handle would not do, because the driver gives that of a released buffer to a new one.
    keys: Vec<Option<u64>>,
    /// The number of arguments that this launch has set, after the first.
    count: usize,
}

impl ArgumentCache {
    /// Starts a launch of `kernel`, whose first argument is `words` and then `trailer`.
    ///
    /// # Safety
    ///
    /// The kernel must take such an argument, and no other thread may be setting its arguments.
    #[inline]
    pub unsafe fn start(
        &mut self,
        kernel: &Owned,
        words: &[u64],
        trailer: &[u64],
    ) -> Result<(), cl_int> {
        self.count = 0;
        if self.kernel.replace(kernel.id()) != Some(kernel.id()) {
            self.words.clear();
            self.keys.clear();
        }
        if self.words.split_at_checked(words.len()) == Some((words, trailer)) {
            return Ok(());
        }
        self.words.clear();
        self.words.extend_from_slice(words);
        self.words.extend_from_slice(trailer);
        let (bytes, value) = (size_of_val(&*self.words), self.words.as_ptr().cast());
        // SAFETY: passed on from the caller, and the value has that size.
        unsafe { set_kernel_arg(kernel.get(), 0, bytes, value) }.inspect_err(|_| self.words.clear())
    }

    /// Sets the next argument of the kernel that [`start`](Self::start) was given.
    ///
    /// # Safety
    ///
    /// As for `start`.
    #[inline]
    pub unsafe fn push(&mut self, kernel: &Owned, argument: Argument<'_>) -> Result<(), cl_int> {
        let position = self.count;
        self.count += 1;
        if position == self.keys.len() {
            self.keys.push(None);
        }
        let memory: cl_mem;
        let (key, bytes, value) = match argument {
            Argument::Buffer(buffer) => {
                memory = buffer.get();
                (buffer.id(), size_of::<cl_mem>(), (&raw const memory).cast::<c_void>())
            }
            Argument::Local(bytes) => (bytes as u64, bytes, ptr::null()),
        };
        if self.keys[position].take() != Some(key) {
            // SAFETY: passed on from the caller, and the value is null or has that size.
            unsafe { set_kernel_arg(kernel.get(), self.count as u32, bytes, value) }?;
        }
        self.keys[position] = Some(key);
        Ok(())
    }
}
