//! The queues of one device.

use std::sync::{Arc, Mutex, Weak};

use super::QueueCore;
use crate::memory::context::Context;
use crate::{QueueOptions, Result, lock};

#[derive(Default)]
pub struct QueueSet {
    queues: Mutex<Vec<Weak<QueueCore>>>,
    /// The one lock under which all the queues submit, on a device without `concurrent_ranges`.
    shared_lock: Arc<Mutex<()>>,
}

impl QueueSet {
    pub fn open(&self, context: &Arc<Context>, options: QueueOptions) -> Result<Arc<QueueCore>> {
        // Borrows let two threads hold disjoint ranges of one buffer. Where those conflict all the
        // same, only a lock can put their work in order.
        let submit_lock = if context.capabilities.concurrent_ranges {
            Arc::default()
        } else {
            self.shared_lock.clone()
        };
        let queue = Arc::new(QueueCore::new(context, options, submit_lock)?);
        let mut queues = lock(&self.queues);
        queues.retain(|queue| queue.strong_count() != 0);
        queues.push(Arc::downgrade(&queue));
        Ok(queue)
    }

    /// Waits for each queue, up to the first error.
    pub fn wait(&self) -> Result<()> {
        let queues: Vec<_> = lock(&self.queues).iter().filter_map(Weak::upgrade).collect();
        queues.into_iter().try_for_each(|queue| queue.wait())
    }
}
