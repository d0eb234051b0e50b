//! The record that a panicking GPU thread leaves.

/// Where and why a thread panicked. Only the first thread to panic fills it.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Fault {
    /// Not zero once a thread has filled the record.
    pub raised: u32,
    /// A [`Cause`].
    pub cause: u32,
    /// A copy of [`Header::kernel`](crate::Header::kernel).
    pub kernel: u32,
    /// The source line, if `file_len` is not zero.
    pub line: u32,
    /// The source column, if `file_len` is not zero.
    pub column: u32,
    /// The block's position in the grid.
    pub block: [u32; 3],
    /// The thread's position in its block.
    pub thread: [u32; 3],
    /// How much of `file` is filled. It is zero if the source location is unknown.
    pub file_len: u32,
    /// How much of `message` is filled.
    pub message_len: u32,
    /// The source file's path, or its end if it is longer.
    pub file: [u8; 256],
    /// The message, or its start if it is longer. It is empty unless the message is a literal.
    pub message: [u8; 256],
}

/// Why a thread stopped, for a panic whose message is not a literal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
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
    /// The thread reached a `trap`.
    Abort = 6,
    /// The driver has cut one of the thread's loops short.
    LoopLimit = 7,
}

impl Cause {
    /// The cause with this discriminant, or else `Other`.
    pub fn from_number(number: u32) -> Self {
        use Cause::*;
        let all = [Index, Range, Comparison, Unwrap, Deadlock, Abort, LoopLimit];
        all.into_iter().find(|&cause| cause as u32 == number).unwrap_or(Other)
    }

    /// What a report says in place of the message.
    pub fn message(self) -> Option<&'static str> {
        Some(match self {
            Self::Other => return None,
            Self::Index => "index out of bounds",
            Self::Range => "range out of bounds",
            Self::Comparison => "assertion on `left` and `right` failed",
            Self::Unwrap => "`unwrap` or `expect` failed",
            Self::Deadlock => {
                "deadlock: a warp operation waits for a lane that is waiting elsewhere; \
                 every lane in a mask must reach the same operation with the same mask"
            }
            Self::Abort => "the thread aborted",
            Self::LoopLimit => {
                "Mesa's llvmpipe ends a thread's loops after 65,535 rounds in all, so the results \
                 are wrong; use another device, such as PoCL or the CPU backend"
            }
        })
    }
}

/// The symbol of dx-std's routine that fills the [`Fault`] and ends the thread. It takes a
/// [`Cause`], a `*const Location`, and a message's address and length, each in 64 bits.
pub const FAIL_SYMBOL: &str = "__dx_support_fail";
