//! The memory behind a buffer, and the parts of it that a piece of work touches.

use std::borrow::Borrow;
use std::mem::ManuallyDrop;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};

use super::block::Block;
use super::context::Context;
use super::pool::retry_with_empty_pools;
use super::timeline::Timeline;
use super::uses::{Access, Uses};
use crate::Result;
use crate::driver::{Memory, Span};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    Pool,
    Pinned,
    /// Another library's.
    Foreign,
}

/// A buffer holds one, and so does each replay that uses the buffer.
#[derive(Clone)]
pub struct Allocation(Arc<Inner>);

struct Inner {
    block: ManuallyDrop<Block>,
    origin: Origin,
    recorded: AtomicBool,
    context: Arc<Context>,
}

impl Allocation {
    pub fn new(context: &Arc<Context>, block: Block, origin: Origin) -> Self {
        if origin == Origin::Pool {
            context.pool.count(&block);
        }
        let (block, recorded) = (ManuallyDrop::new(block), AtomicBool::new(false));
        Self(Arc::new(Inner { block, origin, recorded, context: context.clone() }))
    }

    /// Takes memory from the pool or else the driver, for use on `timeline`. `write` must queue
    /// work there that writes all of it.
    pub fn pooled(
        context: &Arc<Context>,
        timeline: &Arc<Timeline>,
        bytes: usize,
        write: &dyn Fn(RegionRef<'_>) -> Result<()>,
    ) -> Result<Self> {
        // An empty buffer gets memory too: drivers refuse a size of 0, and no slice may be null.
        let room = bytes.max(1);
        let attempt = || {
            let block = match context.pool.take(room, timeline) {
                Some(block) => block,
                None => Block::new(context.driver().allocate(room)?, room),
            };
            let allocation = Self::new(context, block, Origin::Pool);
            // Some drivers find out that memory is short only when it is first written.
            match write(RegionRef { allocation: &allocation, start: 0, end: bytes, writes: true }) {
                Ok(()) => Ok(allocation),
                Err(error) => {
                    allocation.discard();
                    Err(error)
                }
            }
        };
        retry_with_empty_pools(attempt).map_err(|error| {
            error.during(format_args!("cannot allocate {bytes} bytes on {context}"))
        })
    }

    pub fn memory(&self) -> &dyn Memory {
        &*self.0.block.memory
    }

    pub fn uses(&self) -> &Mutex<Uses> {
        &self.0.block.uses
    }

    pub fn context(&self) -> &Context {
        &self.0.context
    }

    pub fn origin(&self) -> Origin {
        self.0.origin
    }

    /// Whether a replay may use it without a borrow.
    pub fn recorded(&self) -> &AtomicBool {
        &self.0.recorded
    }

    /// A number that no other live allocation has.
    pub fn id(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }

    /// Keeps memory that may be unusable out of the pool. Nothing else holds it yet.
    fn discard(mut self) {
        if let Some(inner) = Arc::get_mut(&mut self.0) {
            inner.context.pool.forget(&inner.block);
            inner.origin = Origin::Foreign;
        }
    }
}

impl Drop for Inner {
    fn drop(&mut self) {
        // SAFETY: nothing uses the field afterwards.
        let block = unsafe { ManuallyDrop::take(&mut self.block) };
        if self.origin == Origin::Pool {
            self.context.pool.put(block);
        }
    }
}

/// Bytes of an allocation, and whether they may be written.
#[derive(Clone, Copy)]
pub struct Region<A> {
    pub allocation: A,
    pub start: usize,
    pub end: usize,
    pub writes: bool,
}

pub type RegionRef<'a> = Region<&'a Allocation>;

impl<A: Borrow<Allocation>> Region<A> {
    #[inline]
    pub fn borrowed(&self) -> RegionRef<'_> {
        let Self { start, end, writes, .. } = *self;
        Region { allocation: self.allocation.borrow(), start, end, writes }
    }

    pub fn held(&self) -> Region<Allocation> {
        let Self { start, end, writes, .. } = *self;
        Region { allocation: self.allocation.borrow().clone(), start, end, writes }
    }

    #[inline]
    pub fn access(&self) -> Access {
        Access { bytes: self.start..self.end, writes: self.writes }
    }

    pub fn bytes(&self) -> usize {
        self.end - self.start
    }

    pub fn span(&self) -> Span<'_> {
        Span { memory: self.allocation.borrow().memory(), offset: self.start }
    }
}
