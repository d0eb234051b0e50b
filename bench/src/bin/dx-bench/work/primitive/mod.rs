//! dx-kernels beside CUB, cuBLAS and rayon.

mod closures;
mod histogram;
mod matrices;
mod select;
mod sort;
mod sums;
mod tensor_cores;

use super::prelude::*;
use crate::peers::cuda::{Call, Cuda};
use crate::target::Peers;

/// A primitive with no target.
const OTHER: Groups = Groups { opencl_cpu: None, borrows_peer: true, ..Groups::OTHER };
/// A primitive with a target on CUDA.
const ON_CUDA: Groups = Groups { cuda: Some(Group::Primitive), ..OTHER };
/// A primitive with a target on the CPU backend too.
const ON_BOTH: Groups = Groups { cpu: Some(Group::Primitive), ..ON_CUDA };

/// The number of elements in each task of a rayon peer.
const CHUNK: usize = 1 << 16;

pub fn run(suite: &mut Suite) {
    let len = suite.scale.pick([1 << 27, 1 << 25, 2 * CHUNK + 77]);
    let words = data::random(len, 1, |rng| rng.u32(..));
    sums::run(suite, len, &words);
    select::run(suite, len, &words);
    histogram::run(suite, len);
    sort::run(suite, len, &words);
    matrices::run(suite);
    tensor_cores::run(suite);
    closures::run(suite, len);
}

/// A primitive's peer on one device.
struct PrimitivePeer<'a> {
    on: &'a Target,
    library: Peer,
    name: &'a str,
    /// On CUDA: the driver, the function's argument, and the scratch memory that it points to.
    cuda: Option<(&'a Cuda, Call, Buffer<u8>)>,
}

impl<'a> PrimitivePeer<'a> {
    /// On CUDA it is the function `name` of primitives.cu, which calls `library` with the size `n`.
    fn new(on: &'a Target, library: Peer, name: &'a str, n: usize) -> Result<Self> {
        let (Peers::Cuda(cuda), Some((_, stream))) = (&on.peers, on.driver()) else {
            return Ok(Self { on, library, name, cuda: None });
        };
        let mut call = Call { scratch: 0, bytes: 0, stream, buffers: [0; 4], n: n.try_into()? };
        // SAFETY: with no scratch memory, it only tells how much it needs.
        unsafe { cuda.primitive(name, &mut call) }?;
        let scratch = on.queue.zeros(call.bytes.max(1))?;
        call.scratch = on.address(&scratch)?;
        Ok(Self { on, library, name, cuda: Some((cuda, call, scratch)) })
    }

    /// Queues the function, or on the CPU backend calls `rayon`.
    ///
    /// # Safety
    ///
    /// The buffers must be those that the function expects for its size.
    unsafe fn run(&self, buffers: &[usize], rayon: impl FnOnce() -> Result<()>) -> Result<()> {
        let Some((cuda, mut call, _)) = self.cuda else { return rayon() };
        call.buffers[..buffers.len()].copy_from_slice(buffers);
        // SAFETY: passed on from the caller.
        unsafe { cuda.primitive(self.name, &mut call) }
    }

    /// Races dx against the peer. On OpenCL dx runs alone, and the row takes the peer's time from
    /// CUDA.
    fn race(&self, steps: impl FnMut(Step) -> Result<()>) -> Result<Times> {
        Ok(match self.on.peers {
            Peers::Cuda(_) => self.on.race(BOTH, steps)?.against(self.library),
            Peers::OpenCl(_) => self.on.race(&[Side::Dx], steps)?.against(self.library),
            Peers::Rayon => self.on.race(BOTH, steps)?,
        })
    }
}
