//! The memory behind a buffer, and the parts of it that a piece of work touches.

use std::borrow::Borrow;
use std::mem::ManuallyDrop;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex, OnceLock, Weak};

use dx_std::__private::StridedLayout;

use super::access::Access;
use super::bands::{Bands, DENSE};
use super::block::Block;
use super::context::Context;
use super::pool::retry_with_empty_pools;
use super::reader::Author;
use super::taints::Taint;
use super::timeline::Timeline;
use super::uses::Uses;
use super::value::Element;
use crate::driver::{Memory, Owner, Span};
use crate::{Result, lock};

/// Where an allocation's memory comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    Pool,
    Pinned,
    /// Another library owns the memory.
    Foreign,
}

/// A shared handle to a block. A buffer holds one, and so does each replay that uses the buffer.
#[derive(Clone)]
pub struct Allocation(Arc<Inner>);

/// A handle that does not keep the memory alive.
pub struct WeakAllocation(Weak<Inner>);

impl WeakAllocation {
    pub fn upgrade(&self) -> Option<Allocation> {
        self.0.upgrade().map(Allocation)
    }
}

struct Inner {
    block: ManuallyDrop<Block>,
    origin: Origin,
    recorded: AtomicBool,
    is_scratch: AtomicBool,
    serial: u64,
    element: OnceLock<Element>,
    /// What keeps foreign memory alive. It is dropped after the block, which waits for its work.
    owner: OnceLock<Owner>,
    context: Arc<Context>,
}

impl Allocation {
    pub fn new(context: &Arc<Context>, block: Block, origin: Origin) -> Self {
        if origin == Origin::Pool {
            context.pool.count(&block);
        }
        lock(&block.uses).keeps_unreported = origin == Origin::Pinned;
        Self(Arc::new(Inner {
            block: ManuallyDrop::new(block),
            origin,
            recorded: AtomicBool::new(false),
            is_scratch: AtomicBool::new(false),
            serial: Self::next_serial(),
            element: OnceLock::new(),
            owner: OnceLock::new(),
            context: context.clone(),
        }))
    }

    pub fn foreign(context: &Arc<Context>, block: Block, owner: Owner) -> Self {
        let allocation = Self::new(context, block, Origin::Foreign);
        allocation.0.owner.get_or_init(|| owner);
        allocation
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
            match write(Region::new(&allocation, 0, bytes, true).overwriting()) {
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

    #[cfg(dx_cuda)]
    pub fn owner(&self) -> Option<&Owner> {
        self.0.owner.get()
    }

    /// Whether there is another handle, which only a replay keeps.
    pub fn is_shared(&self) -> bool {
        Arc::strong_count(&self.0) > 1
    }

    /// Whether a replay may use it without a borrow.
    pub fn recorded(&self) -> &AtomicBool {
        &self.0.recorded
    }

    /// Notes the type of the buffer that owns it.
    pub fn set_element(&self, element: Element) {
        let _ = self.0.element.set(element);
    }

    /// The type of its buffer's elements, or `u8` if no buffer owns it.
    pub fn element(&self) -> Element {
        self.0.element.get().copied().unwrap_or(Element::of::<u8>())
    }

    pub fn mark_as_scratch(&self) {
        self.0.is_scratch.store(true, Relaxed);
    }

    /// Whether no work reads what earlier calls left in it.
    pub fn is_scratch(&self) -> bool {
        self.0.is_scratch.load(Relaxed)
    }

    /// A number above the serial of every allocation so far, and below that of every later one.
    pub fn next_serial() -> u64 {
        static SERIALS: AtomicU64 = AtomicU64::new(0);
        SERIALS.fetch_add(1, Relaxed)
    }

    pub fn serial(&self) -> u64 {
        self.0.serial
    }

    /// A number that no other live allocation has.
    pub fn id(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }

    pub fn downgrade(&self) -> WeakAllocation {
        WeakAllocation(Arc::downgrade(&self.0))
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

/// Bytes of an allocation, and what a piece of work does to them.
#[derive(Clone, Copy)]
pub struct Region<A> {
    pub allocation: A,
    pub start: usize,
    pub end: usize,
    /// For a strided view, a superset of its bytes from `start` to `end` that is quick to compare.
    pub bands: Bands,
    /// For one view with gaps, exactly which bytes it has.
    pub layout: Option<StridedLayout>,
    /// Whether the work may write some of the bytes.
    pub writes: bool,
    /// Whether the work certainly writes every byte before it reads any, which clears their taints.
    pub overwrites: bool,
}

pub type RegionRef<'a> = Region<&'a Allocation>;

impl<A> Region<A> {
    #[inline]
    pub fn new(allocation: A, start: usize, end: usize, writes: bool) -> Self {
        Self { allocation, start, end, bands: DENSE, layout: None, writes, overwrites: false }
    }

    /// The region for work that writes every byte from `start` to `end`.
    pub fn overwriting(self) -> Self {
        Self { writes: true, overwrites: true, ..self }
    }

    /// The same region through another handle.
    #[inline]
    pub fn with<B>(&self, allocation: B) -> Region<B> {
        let Self { start, end, bands, layout, writes, overwrites, .. } = *self;
        Region { allocation, start, end, bands, layout, writes, overwrites }
    }

    #[inline]
    pub fn access(&self) -> Access {
        Access { bytes: self.start..self.end, bands: self.bands, writes: self.writes }
    }

    #[inline]
    pub fn bytes(&self) -> usize {
        self.end - self.start
    }
}

impl<A: Borrow<Allocation>> Region<A> {
    #[inline]
    pub fn borrowed(&self) -> RegionRef<'_> {
        self.with(self.allocation.borrow())
    }

    pub fn held(&self) -> Region<Allocation> {
        self.with(self.allocation.borrow().clone())
    }

    pub fn span(&self) -> Span<'_> {
        Span { memory: self.allocation.borrow().memory(), offset: self.start }
    }

    /// A snapshot of the taints on the bytes.
    pub fn taints(&self) -> Vec<Taint> {
        let mut taints = Vec::new();
        lock(self.allocation.borrow().uses()).taints.collect(&self.access(), None, &mut taints);
        taints
    }

    /// Adds the taints of `source`, whose data reaches this region by a way that no queue sees.
    pub fn inherit_taints(&self, source: RegionRef<'_>) {
        if self.bytes() == 0 {
            return;
        }
        for mut taint in source.taints() {
            taint.author = Author::current();
            taint.dependency.awaited = 0;
            lock(self.allocation.borrow().uses()).taints.add(&self.access(), &taint);
        }
    }

    /// Removes the taints, for bytes whose contents no longer matter.
    pub fn clear_taints(&self) {
        lock(self.allocation.borrow().uses()).taints.clear(&self.access());
    }
}
