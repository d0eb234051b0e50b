//! Barriers and fences.

/// Waits until every thread of the block has reached a barrier, returned or panicked.
///
/// What any of them wrote to shared or global memory before is visible to all of them afterwards.
///
/// # Examples
///
/// ```
/// # use {dx_runtime::prelude::*, dx_std::prelude::*};
/// #[dx_global(block = 4)]
/// fn rotate(out: Split<usize>) {
///     let (shared, thread) = (dx_shared!([usize; 4]), dx_thread_idx_x!());
///     shared[thread].set(10 * thread);
///     dx_syncthreads!();
///     for (_, out) in out {
///         *out = shared[(thread + 1) % 4].get();
///     }
/// }
///
/// # let queue = Device::open(Backend::Cpu, 0)?.queue()?;
/// let mut out = queue.zeros(4)?;
/// queue.launch(Launch::auto(), rotate, (&mut out,))?;
/// assert_eq!(queue.download(&out)?, [10, 20, 30, 0]);
/// # Ok::<(), dx_runtime::Error>(())
/// ```
///
/// # Panics
///
/// Outside a kernel.
#[macro_export]
macro_rules! dx_syncthreads {
    () => {
        $crate::__private::barrier()
    };
}

/// Orders this thread's memory accesses as the whole device sees them.
///
/// To pass data to another block, write it, fence, then update a [`DxAtomic`](crate::DxAtomic).
/// A thread that sees the update and then fences sees the data.
#[macro_export]
macro_rules! dx_threadfence {
    () => {
        $crate::__private::fence()
    };
}

/// Whether this launch is known to end in an error, because a thread has panicked.
///
/// A thread that spins until another block acts must give up then, or it may never end. On a GPU
/// an earlier panic counts too, until a wait has reported it.
#[macro_export]
macro_rules! dx_has_panicked {
    () => {
        $crate::__private::has_panicked()
    };
}
