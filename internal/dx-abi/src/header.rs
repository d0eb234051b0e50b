//! What every launch passes ahead of the kernel's own arguments.

use core::mem::offset_of;

use crate::{Kind, Slot};

/// The start of the parameter buffer. It is made of 8-byte words, and its addresses are the
/// device's.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Header {
    /// The address of a `u32` flag in fast memory. A thread that panics swaps it atomically, to
    /// learn whether it is the first.
    pub claim: usize,
    /// The address of the [`Fault`](crate::Fault) that the first such thread fills.
    pub fault: usize,
    /// The runtime's number for the kernel, to name it in that record.
    pub kernel: usize,
    /// The size of the dynamic shared array.
    pub shared_bytes: usize,
    /// The address of the [`LogHead`](crate::LogHead), if the kernel prints.
    pub log: usize,
    /// What the launch adds to each thread's global index along x, y and z.
    pub offset: [usize; 3],
    /// 1 if no thread has a second part of a `Split`, `Split2` or `NdSplit`, else 0.
    pub single: usize,
}

impl Header {
    /// The slots of its three addresses, with which every kernel's slots start.
    pub const SLOTS: [Slot; 3] = [
        address(offset_of!(Header, claim)),
        address(offset_of!(Header, fault)),
        address(offset_of!(Header, log)),
    ];
}

const fn address(offset: usize) -> Slot {
    Slot::new(Kind::Pointer, offset as u16, 1)
}
