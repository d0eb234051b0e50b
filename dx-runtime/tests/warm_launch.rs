//! A warm launch on the calling thread leaves the heap alone.

#![cfg(all(dx_cpu, not(dx_check)))]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use dx_runtime::{Backend, Device, Launch, Result};
use dx_std::prelude::*;

thread_local! {
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
}

struct Counting;

// SAFETY: the system's allocator does the work.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: passed on from the caller.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, at: *mut u8, layout: Layout) {
        // SAFETY: passed on from the caller.
        unsafe { System.dealloc(at, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[dx_global]
fn increment(values: Split<u32>) {
    for (_, value) in values {
        *value += 1;
    }
}

#[dx_global]
fn reverse_and_scan(values: &[DxCell<u32>]) {
    let (tile, t) = (dx_shared!([u32]), dx_thread_idx_x!());
    tile[t].set(values[t].get());
    dx_syncthreads!();
    values[t].set(block::inclusive_scan(tile[tile.len() - 1 - t].get(), |a, b| a + b));
}

/// One test, because another could take the pooled stacks. A launch of one block is always inline.
#[test]
fn a_warm_launch_does_not_allocate() -> Result<()> {
    let queue = Device::open(Backend::Cpu, 0)?.queue()?;
    for warm in [false, true, true] {
        let mut values = queue.zeros::<u32>(200)?;
        let before = ALLOCATIONS.get();
        queue.launch(Launch::cover(200), increment, (&mut values,))?;
        for threads in [200, 1, 100] {
            let launch = Launch::new(1, threads).shared::<u32>(threads);
            queue.launch(launch, reverse_and_scan, (&mut values,))?;
        }
        queue.wait()?;
        assert_eq!(ALLOCATIONS.get() == before, warm);
        let want = (1..=200).map(|n| if n <= 100 { n * (201 - n) / 2 } else { n });
        assert_eq!(queue.download(&values)?, want.collect::<Vec<u32>>());
    }
    Ok(())
}
