//! Refusing to run in a child that was forked after dx had started.
//!
//! Such a child has none of rayon's threads and cannot use CUDA, so a launch would never end.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use pyo3::PyResult;
use pyo3::exceptions::PyRuntimeError;

static IS_FORKED: AtomicBool = AtomicBool::new(false);

/// Fails in a child that was forked after the first call. Call it before any use of a device.
pub fn check() -> PyResult<()> {
    #[cfg(unix)]
    watch();
    if IS_FORKED.load(Relaxed) {
        return Err(PyRuntimeError::new_err(
            "this process was forked from one that had used dx, whose threads it lacks; start it \
             with multiprocessing's \"spawn\" or \"forkserver\" method",
        ));
    }
    Ok(())
}

#[cfg(unix)]
fn watch() {
    extern "C" fn in_child() {
        IS_FORKED.store(true, Relaxed);
    }
    static REGISTERED: std::sync::Once = std::sync::Once::new();
    // SAFETY: the handler only stores to an atomic, which a forked child may do.
    REGISTERED.call_once(|| _ = unsafe { libc::pthread_atfork(None, None, Some(in_child)) });
}
