//! The read-only data of a kernel: its tables, and the source locations of its panics.

use std::collections::HashMap;
use std::sync::Mutex;

use opencl3::memory::{CL_MEM_COPY_HOST_PTR, CL_MEM_READ_ONLY, create_buffer, release_mem_object};

use super::Context;
use super::api::{Checked, Owned};
use crate::driver::ALIGNMENT;
use crate::{Result, lock};

pub enum Statics {
    /// The kernel takes them as an argument.
    Buffer(Owned),
    /// The kernel reads the host's copy at this address, which spares a launch one buffer.
    Host(usize),
}

/// The host's copies, by their contents. A program may be dropped while it runs, so they stay until
/// the context goes, which every queue keeps alive.
#[derive(Default)]
pub struct HostStatics(Mutex<HashMap<Vec<u8>, Vec<u8>>>);

impl Statics {
    pub fn new(context: &Context, bytes: &[u8]) -> Result<Self> {
        if context.shares_address_space() {
            return Ok(Self::Host(context.statics.address_of(bytes)));
        }
        let flags = CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR;
        // SAFETY: the driver only copies the bytes, and the new buffer gets one owner.
        unsafe {
            let data = bytes.as_ptr().cast_mut().cast();
            let raw = create_buffer(context.raw.get(), flags, bytes.len(), data).checked()?;
            Ok(Self::Buffer(Owned::new(raw, release_mem_object)))
        }
    }
}

impl HostStatics {
    /// The address of a copy of `bytes`, which is aligned as a buffer is.
    fn address_of(&self, bytes: &[u8]) -> usize {
        let padding = |copy: &[u8]| copy.as_ptr().addr().wrapping_neg() % ALIGNMENT;
        let mut copies = lock(&self.0);
        let copy = copies.entry(bytes.to_vec()).or_insert_with(|| {
            let mut copy = vec![0; ALIGNMENT + bytes.len()];
            let start = padding(&copy);
            copy[start..][..bytes.len()].copy_from_slice(bytes);
            copy
        });
        copy[padding(copy)..].as_ptr().expose_provenance()
    }
}
