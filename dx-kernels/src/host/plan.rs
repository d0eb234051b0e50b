//! The strategy and the sizes that suit a device. None of them changes a result.

use dx_runtime::{Device, Launch};

use crate::kernels::tree::Path;
use crate::kernels::{segments, sort};

/// How the primitives run on a device.
#[derive(Clone, Copy, Debug)]
pub struct Plan {
    /// Barriers are cheap, and neighbouring threads should touch neighbouring elements.
    pub gpu: bool,
    /// Warp collectives are native, and blocks have a forward-progress guarantee. Scans and sorts
    /// then use decoupled look-back, which reads their input once and not twice.
    pub cooperative: bool,
    /// Matrix products use the kernels for tensor cores, which would be slow to emulate.
    pub tensor_cores: bool,
    /// The shared memory that a tile may take.
    pub shared_bytes: usize,
    /// How many elements a thread that works alone reduces, scans or selects: a power of two, from
    /// 32.
    pub chunk: usize,
    /// How many keys such a thread sorts, which must be enough to outweigh its 256 counts.
    pub sort_chunk: usize,
    /// The most keys for one launch over tiles.
    pub sort_portion: usize,
    /// How many runs a long input is split into, with a block for each, to keep the device busy.
    pub runs: usize,
}

const RUNS_PER_UNIT: usize = 8;
const CPU_CHUNK: usize = 1 << 14;
const _: () = assert!(CPU_CHUNK / segments::LEAF < 1 << Path::DEPTH);

impl Plan {
    /// The plan that suits this device.
    pub fn of(device: &Device) -> Self {
        let (gpu, info) = (device.is_gpu(), device.info());
        Self {
            gpu,
            cooperative: info.native_warps && info.blocks_make_progress,
            tensor_cores: info.tensor_cores,
            // OpenCL takes some for emulating warps.
            shared_bytes: info.max_shared_bytes.saturating_sub(4 << 10),
            chunk: if gpu { 512 } else { CPU_CHUNK },
            sort_chunk: 1 << 16,
            sort_portion: sort::tiles::MAX_KEYS,
            runs: RUNS_PER_UNIT * info.compute_units,
        }
    }

    /// A chunk size of at least `least` that leaves work for all threads even if `len` is small, as
    /// a closure may take long for each element. Like `least`, it is a power of two.
    pub(crate) fn shared_chunk(&self, len: usize, least: usize) -> usize {
        let threads = if self.gpu { 64 * self.runs } else { self.runs };
        (len / threads).min(self.chunk).next_power_of_two().max(least)
    }

    /// Whether so few blocks would leave half of the compute units idle.
    pub(crate) fn are_too_few(&self, blocks: usize) -> bool {
        blocks < self.runs / RUNS_PER_UNIT / 2
    }

    /// A launch with a thread for each of `count` chunks.
    pub(crate) fn chunks(&self, count: usize) -> Launch {
        let threads = if self.gpu { 64 } else { 1 };
        Launch::new(count.div_ceil(threads), threads)
    }

    /// The elements in each of about `self.runs` runs that cover `len`. It is a multiple of `unit`,
    /// and fits in a `u32`.
    pub(super) fn run_size(&self, len: usize, unit: usize) -> usize {
        len.div_ceil(self.runs).clamp(1, 1 << 31).next_multiple_of(unit)
    }
}
