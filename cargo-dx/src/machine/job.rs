//! A launch of a probe, in terms that both dx-runtime and NVIDIA's bare driver can carry out.

use std::fmt;

use cargo_dx::probes::memory::Settings;
use dx_std::Dim3;

pub struct Job<'a, I, O> {
    pub grid: Dim3,
    pub block: Dim3,
    /// As for `Launch::offset`.
    pub offset: [usize; 3],
    /// The kernel's first argument.
    pub x: &'a [I],
    /// Its second, which is uploaded before the launch and downloaded after it.
    pub out: &'a mut [O],
    pub extra: Extra,
}

/// The kernel's third argument.
pub enum Extra {
    None,
    Settings(Settings),
    /// A buffer of one `u32`, which starts as zero.
    Counter,
}

/// The report of a thread that panicked.
#[derive(PartialEq)]
pub struct Panic {
    pub block: Dim3,
    pub thread: Dim3,
    pub message: String,
}

impl fmt::Display for Panic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a panic in block {}, thread {} ({:?})", self.block, self.thread, self.message)
    }
}
