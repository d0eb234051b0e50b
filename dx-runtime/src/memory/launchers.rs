//! The queues on which this thread has launched since it last waited for them.
//!
//! Threads may share a queue, and nothing tells whose launch panicked. So each of them is told,
//! where otherwise the first to wait would leave the rest with poisoned results and no error.

use std::cell::RefCell;
use std::sync::{Arc, Weak};

use super::timeline::Timeline;

thread_local! {
    /// With the number of panics that each had had before the first such launch.
    static LAUNCHED: RefCell<Vec<(Weak<Timeline>, Option<u64>)>> = const { RefCell::new(Vec::new()) };
}

#[inline]
pub fn note(timeline: &Arc<Timeline>, panics: u64) {
    // A thread that is ending has no list, and gets only the report that any waiter does.
    let _ = LAUNCHED.try_with(|launched| {
        let mut launched = launched.borrow_mut();
        match launched.iter_mut().find(|(known, _)| known.as_ptr() == Arc::as_ptr(timeline)) {
            Some((_, seen)) => *seen = seen.or(Some(panics)),
            None => {
                launched.retain(|(known, _)| known.strong_count() != 0);
                launched.push((Arc::downgrade(timeline), Some(panics)));
            }
        }
    });
}

/// What [`note`] was given, once.
pub fn settle(timeline: &Arc<Timeline>) -> Option<u64> {
    let take = |launched: &RefCell<Vec<(Weak<Timeline>, Option<u64>)>>| {
        let mut launched = launched.borrow_mut();
        launched.iter_mut().find(|(known, _)| known.as_ptr() == Arc::as_ptr(timeline))?.1.take()
    };
    LAUNCHED.try_with(take).ok().flatten()
}
