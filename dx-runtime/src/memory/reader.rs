//! The identity of whoever calls dx, so that a panic is reported to each caller.
//!
//! A reader is a host thread. A rayon worker runs many tasks, though, and nothing tells where one
//! ends and the next begins, so [`Epoch`](super::epoch::Epoch) assumes less of what a worker has
//! had reported.

use std::cell::Cell;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Weak};

/// A host thread, or a task that rayon runs on the thread while it is inside a call of dx's.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Reader {
    /// It is 0 until the thread first needs a number, and no number is used twice.
    thread: u64,
    /// How many calls of [`Reader::nested`] the thread is in.
    depth: u32,
}

/// The reader that submitted a piece of work, and when it did so.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Author {
    pub reader: Reader,
    /// How many of the thread's waits had returned a panic by then.
    pub failed_waits: u64,
}

thread_local! {
    static READER: Cell<Reader> = const { Cell::new(Reader { thread: 0, depth: 0 }) };
    static FAILED_WAITS: Cell<u64> = const { Cell::new(0) };
    static LIFETIME: Arc<()> = Arc::new(());
}

impl Reader {
    #[inline]
    pub fn current() -> Self {
        static THREADS: AtomicU64 = AtomicU64::new(1);
        let mut reader = READER.get();
        if reader.thread == 0 {
            reader.thread = THREADS.fetch_add(1, Relaxed);
            READER.set(reader);
        }
        reader
    }

    /// Runs `body`, during which rayon may steal other tasks for this thread. They count as another
    /// reader, so that they cannot consume the caller's pending errors.
    #[inline]
    pub fn nested<T>(body: impl FnOnce() -> T) -> T {
        struct Restore(Reader);
        impl Drop for Restore {
            #[inline]
            fn drop(&mut self) {
                READER.set(self.0);
            }
        }
        let outer = Restore(Self::current());
        READER.set(Self { depth: outer.0.depth + 1, ..outer.0 });
        body()
    }
}

impl Author {
    #[inline]
    pub fn current() -> Self {
        Self { reader: Reader::current(), failed_waits: FAILED_WAITS.get() }
    }
}

/// Counts a wait of this thread's that returns a panic, and gives the new count.
pub fn count_failed_wait() -> u64 {
    FAILED_WAITS.set(FAILED_WAITS.get() + 1);
    FAILED_WAITS.get()
}

/// A handle that has no strong count once this thread is ending.
pub fn thread_lifetime() -> Weak<()> {
    LIFETIME.try_with(Arc::downgrade).unwrap_or_default()
}

/// Whether this thread is a worker of a rayon pool.
pub fn is_worker() -> bool {
    cfg_select! {
        target_arch = "nvptx64" => false,
        _ => rayon_core::current_thread_index().is_some(),
    }
}
