//! A call on the CPU backend.

mod claims;

use std::cell::Cell;
use std::sync::OnceLock;

pub use claims::Claim;
use dx_runtime::{Backend, Device, Queue, Result};

thread_local! {
    /// Each thread has its own queue, so that no call gets the panic of another thread's kernel.
    static QUEUE: Cell<Option<Queue>> = const { Cell::new(None) };
}

/// Runs `work` once no other thread's call conflicts with it. The thread must not hold the GIL.
pub fn run<R>(claims: &[Claim], work: impl FnOnce(&Queue) -> Result<R>) -> Result<R> {
    static DEVICE: OnceLock<Result<Device>> = OnceLock::new();
    let queue = match QUEUE.take() {
        Some(queue) => queue,
        None => DEVICE.get_or_init(|| Device::open(Backend::Cpu, 0)).clone()?.queue()?,
    };
    let taken = claims::take(claims);
    let result = work(&queue);
    drop(taken);
    // This follows an error too, so that no panic is left for the next call.
    let waited = queue.wait();
    QUEUE.set(Some(queue));
    waited.and(result)
}
