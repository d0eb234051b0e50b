//! The numbers that dx-ptx shares with dx-std. dx-runtime checks the public ones.
//! Format 1 of the stored [`File`](crate::File) fixes them all.

/// Byte offsets in the header that starts a kernel's arguments.
pub mod header {
    /// The address of the word that the first thread to fail sets.
    pub const CLAIM: usize = 0;
    /// The address of the fault record.
    pub const FAULT: usize = 8;
    /// The kernel's number.
    pub const KERNEL: usize = 16;
    /// The address of the print log.
    pub const LOG: usize = 32;
    /// Whether no thread has a second element of a `Split`.
    pub const SINGLE: usize = 64;
    /// Where the header ends.
    pub const END: usize = 72;
}

/// The numbers for the kinds of parameter.
pub(crate) mod kind {
    pub const VALUE: u16 = 0;
    pub const SLICE: u16 = 1;
    pub const CELLS: u16 = 2;
    pub const SPLIT: u16 = 3;
    pub const SPLIT2: u16 = 4;
    pub const POINTER: u16 = 5;
    pub const ATOMICS: u16 = 6;
    pub const POINTER_MUT: u16 = 7;
}

/// The most that a kernel's own arguments take, with 8 bytes more for each buffer.
pub(crate) const MAX_PARAMETER_BYTES: u64 = 768;
/// The most slots, with the header's.
pub(crate) const MAX_SLOTS: usize = 100;

/// Byte offsets in the fault record, whose fields are all `u32`.
pub mod fault {
    /// Set once the record is filled.
    pub const RAISED: usize = 0;
    /// A [`Cause`](super::Cause).
    pub const CAUSE: usize = 4;
    /// The kernel's number.
    pub const KERNEL: usize = 8;
    /// The block's position, followed by the thread's.
    pub const BLOCK: usize = 20;
    /// The length of the source file's path.
    pub const FILE_LEN: usize = 44;
    /// The length of the message.
    pub const MESSAGE_LEN: usize = 48;
}

/// Why a thread failed, where its panic has no literal message.
#[derive(Clone, Copy, Debug)]
pub enum Cause {
    /// Nothing more is known.
    Other = 0,
    /// An index was out of bounds.
    Index = 1,
    /// A range was out of bounds.
    Range = 2,
    /// `assert_eq!` or `assert_ne!` failed.
    Comparison = 3,
    /// `unwrap` or `expect` failed.
    Unwrap = 4,
    /// No thread of the block could go on.
    Deadlock = 5,
    /// It reached a `trap`.
    Abort = 6,
}
