//! The memory of dropped buffers, kept for new ones.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use super::block::Block;
use super::timeline::Timeline;
use crate::driver::ALIGNMENT;
use crate::support::WeakList;
use crate::{DeviceInfo, ErrorKind, MemoryInfo, Result, lock};

/// The pool keeps few enough blocks to search them one by one.
const MAX_BLOCKS: usize = 256;
/// The pool's limit where memory is the host's, which the rest of the program needs too.
const HOST_LIMIT: usize = 256 << 20;

/// Two devices may be the same hardware, so running out of memory empties them all.
static POOLS: WeakList<Pool> = WeakList::new();

pub struct Pool(Mutex<State>);

#[derive(Default)]
struct State {
    /// The oldest is first.
    idle: VecDeque<Block>,
    idle_bytes: usize,
    buffer_bytes: usize,
    limit: usize,
}

impl Pool {
    pub fn new(info: &DeviceInfo, gpu: bool) -> Arc<Self> {
        let limit = info.memory_bytes.filter(|_| gpu).map_or(HOST_LIMIT, |bytes| bytes / 4);
        let pool = Arc::new(Self(Mutex::new(State { limit, ..State::default() })));
        POOLS.push(&pool);
        pool
    }

    /// The smallest block that wastes about a quarter at most, and that `timeline` need not wait
    /// for.
    pub fn take(&self, bytes: usize, timeline: &Arc<Timeline>) -> Option<Block> {
        let mut state = lock(&self.0);
        let suits = |block: &Block| {
            (bytes..=bytes + bytes / 4 + ALIGNMENT).contains(&block.bytes)
                && lock(&block.uses).is_free_for(timeline)
        };
        let newest_first = state.idle.iter().enumerate().rev();
        let suitable = newest_first.filter(|(_, block)| suits(block));
        let (index, _) = suitable.min_by_key(|(_, block)| block.bytes)?;
        let block = state.idle.remove(index)?;
        state.idle_bytes -= block.bytes;
        lock(&block.uses).renew();
        Some(block)
    }

    /// Counts a block as a buffer's, until `put` or `forget`.
    pub fn count(&self, block: &Block) {
        lock(&self.0).buffer_bytes += block.bytes;
    }

    pub fn forget(&self, block: &Block) {
        lock(&self.0).buffer_bytes -= block.bytes;
    }

    pub fn put(&self, block: Block) {
        self.change(|state| {
            state.buffer_bytes -= block.bytes;
            state.idle_bytes += block.bytes;
            // A block that is too large to keep must not push out the rest.
            if block.bytes > state.limit {
                state.idle.push_front(block);
            } else {
                state.idle.push_back(block);
            }
            state.limit
        });
    }

    /// What buffers hold and what is idle. The driver's figures are left out.
    pub fn usage(&self) -> MemoryInfo {
        let State { buffer_bytes, idle_bytes: pooled_bytes, .. } = *lock(&self.0);
        MemoryInfo { total_bytes: None, free_bytes: None, buffer_bytes, pooled_bytes }
    }

    pub fn clear(&self) {
        self.change(|_| 0);
    }

    pub fn set_limit(&self, bytes: usize) {
        self.change(|state| {
            state.limit = bytes;
            bytes
        });
    }

    /// Frees the oldest blocks until the bytes that `change` returns are left.
    fn change(&self, change: impl FnOnce(&mut State) -> usize) {
        // Freeing waits for work, so these are dropped after the lock is.
        let mut freed = Vec::new();
        let mut state = lock(&self.0);
        let keep = change(&mut state);
        while (state.idle_bytes > keep || state.idle.len() > MAX_BLOCKS)
            && let Some(block) = state.idle.pop_front()
        {
            state.idle_bytes -= block.bytes;
            freed.push(block);
        }
    }
}

/// Runs `attempt`. If memory was short, it empties every pool and runs it once more.
#[inline]
pub fn retry_with_empty_pools<T>(mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
    let mut is_first = true;
    loop {
        match attempt() {
            Err(error) if is_first && error.kind() == ErrorKind::OutOfMemory => empty_all(),
            outcome => return outcome,
        }
        is_first = false;
    }
}

#[cold]
fn empty_all() {
    for pool in POOLS.live() {
        pool.clear();
    }
}
