//! What a device is like.

/// A description of a device, in the same terms on every backend.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DeviceInfo {
    /// Its multiprocessors, or its threads if it is a CPU.
    pub compute_units: usize,
    /// The size of its memory. The CPU backend has none of its own.
    pub memory_bytes: Option<usize>,
    /// Whether warp operations are single instructions. Elsewhere dx emulates them, slowly.
    pub native_warps: bool,
    /// Whether a block that has started keeps running while others spin.
    ///
    /// Only then may a thread spin until another block acts, and only on one that it knows to have
    /// started, as when each block takes its number from an atomic counter.
    pub blocks_make_progress: bool,
}
