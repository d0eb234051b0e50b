//! Barriers and fences.

/// Waits until every thread of the block has reached a barrier, returned or panicked.
///
/// What any of them wrote to shared or global memory before is visible to all of them afterwards.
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
