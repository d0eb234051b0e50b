//! A switch that lets dx's own tests run a GPU's code where there is no GPU.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

static LOWER_CPUS_AS_GPUS: AtomicBool = AtomicBool::new(false);

/// Gives each OpenCL device that is a CPU, and is opened later, the passes and the OpenCL C of a
/// GPU. That leaves out the lowering's workarounds for PoCL, so it does not suit every kernel.
pub fn lower_cpus_as_gpus() {
    LOWER_CPUS_AS_GPUS.store(true, Relaxed);
}

#[cfg(dx_opencl)]
pub(crate) fn lowers_cpus_as_gpus() -> bool {
    LOWER_CPUS_AS_GPUS.load(Relaxed)
}
