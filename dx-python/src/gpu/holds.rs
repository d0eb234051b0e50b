//! Deferred release: keeping arrays alive until the work on them has ended.
//!
//! A library's allocator gives freed memory straight back to the stream that it was made on, which
//! need not be the one that a kernel is still queued on.

use std::collections::{HashMap, VecDeque};
use std::ops::Range;
use std::sync::Arc;

use dx_runtime::{Event, EventOptions, Queue, Result};

use crate::tensor::Tensor;

pub struct Holds {
    /// The calls whose work may still be running, with the oldest first.
    calls: VecDeque<Held>,
    spare_events: Vec<Event>,
    /// How often each range of addresses is held.
    counts: HashMap<Range<usize>, usize>,
    /// The size of those ranges, each counted once.
    bytes: usize,
    /// The bytes that earlier calls may hold. A loop that runs far ahead of the GPU would otherwise
    /// keep every one of its temporary arrays.
    limit: usize,
}

struct Held {
    done: Event,
    tensors: Vec<Arc<Tensor>>,
}

impl Holds {
    pub fn new(limit: usize) -> Self {
        Self {
            calls: VecDeque::new(),
            spare_events: Vec::new(),
            counts: HashMap::new(),
            bytes: 0,
            limit,
        }
    }

    /// Holds the arrays until the queue's work so far has ended. Past the limit it waits for
    /// earlier calls, and moves their arrays to `released`.
    pub fn add(
        &mut self,
        queue: &Queue,
        tensors: Vec<Arc<Tensor>>,
        released: &mut Vec<Arc<Tensor>>,
    ) -> Result<()> {
        let done = match self.spare_events.pop() {
            Some(mut event) => {
                queue.record_event_again(&mut event)?;
                event
            }
            None => queue.record_event_with(EventOptions::new().timing(false))?,
        };
        let mut own_bytes = 0;
        for tensor in &tensors {
            let hull = &tensor.layout.hull;
            let count = self.counts.entry(hull.clone()).or_default();
            if *count == 0 {
                self.bytes += hull.len();
            }
            *count += 1;
            own_bytes += hull.len();
        }
        self.calls.push_back(Held { done, tensors });
        while self.bytes > self.limit + own_bytes {
            self.calls[0].done.wait()?;
            self.release_oldest(released);
        }
        Ok(())
    }

    pub fn release_finished(&mut self, released: &mut Vec<Arc<Tensor>>) -> Result<()> {
        while let Some(oldest) = self.calls.front()
            && oldest.done.is_done()?
        {
            self.release_oldest(released);
        }
        Ok(())
    }

    fn release_oldest(&mut self, released: &mut Vec<Arc<Tensor>>) {
        let Some(Held { done, tensors }) = self.calls.pop_front() else { return };
        self.spare_events.push(done);
        for tensor in &tensors {
            let hull = &tensor.layout.hull;
            let count = self.counts.get_mut(hull).expect("`add` has counted it");
            *count -= 1;
            if *count == 0 {
                self.counts.remove(hull);
                self.bytes -= hull.len();
            }
        }
        released.extend(tensors);
    }
}
