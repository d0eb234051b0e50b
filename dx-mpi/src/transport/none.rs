//! The transport of the GPU build, which only type-checks host code and has no MPI.

mod bytes;
#[allow(dead_code, reason = "only `Call` is needed")]
mod calls;

use std::fmt::Display;

pub use bytes::{Byte, Incoming, Outgoing, bytes, bytes_mut};
pub use calls::Call;

pub struct Transport {
    pub rank: usize,
    pub size: usize,
    pub local_rank: usize,
}

// These return, and do not panic, so that the launches that follow a call stay reachable.
impl Transport {
    pub fn start() -> Self {
        std::hint::black_box(Self { rank: 0, size: 1, local_rank: 0 })
    }

    pub fn begin(&self, _: Call) {}

    pub fn describe(&self, _: impl std::hash::Hash) {}

    pub fn transfer(&self, _: Vec<Outgoing<'_>>, _: Vec<Incoming<'_>>) {}

    pub fn all_gather(&self, _: &[Byte], _: &mut [Byte]) {}

    pub fn all_sum(&self, own: &[i64]) -> Vec<i64> {
        own.to_vec()
    }

    pub fn finish(self) {}

    pub fn abort(&self, why: impl Display) -> ! {
        panic!("{why}")
    }
}
