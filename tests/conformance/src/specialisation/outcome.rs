//! Checking a launch in which some threads must panic, and no others.

use std::fmt::Debug;

use dx_std::Pod;

use crate::harness::*;

/// Asserts that each element of `out` is as `want` gives it. `None` means that its thread panics on
/// a bad index, and so leaves the value `before`.
#[track_caller]
pub fn expect<T: Pod + PartialEq + Debug>(
    queue: &Queue,
    out: &Buffer<T>,
    before: T,
    want: impl IntoIterator<Item = Option<T>>,
) -> Check {
    let want: Vec<_> = want.into_iter().collect();
    if want.contains(&None) {
        let panic = panic_of(queue);
        let message = panic.message.as_deref().unwrap_or_default();
        assert!(message.starts_with("index out of bounds"), "{panic}");
    }
    same(&queue.download(out)?, want.into_iter().map(|want| want.unwrap_or(before)));
    Ok(())
}

/// A bounds check that fails in plain Rust.
#[derive(Clone, Copy, Debug)]
pub struct Miss {
    /// The kernel's source at the check.
    code: &'static str,
    len: usize,
    index: usize,
}

/// `slice[index]`, which the kernel spells as `code`.
pub fn read<T: Copy>(slice: &[T], index: usize, code: &'static str) -> Result<T, Miss> {
    slice.get(index).copied().ok_or(Miss { code, len: slice.len(), index })
}

/// Asserts that the queue reports the [`Miss`] of one of the `threads`, with its location and
/// message, or no panic if none has one. `block` is the size of the launch's blocks.
#[track_caller]
pub fn expect_misses(
    queue: &Queue,
    source: Source,
    block: usize,
    threads: impl IntoIterator<Item = Result<(), Miss>>,
) -> Check {
    let threads: Vec<_> = threads.into_iter().collect();
    if threads.iter().all(Result::is_ok) {
        return Ok(queue.wait()?);
    }
    let panic = panic_of(queue);
    let Err(Miss { code, len, index }) = threads[panic.block.x * block + panic.thread.x] else {
        panic!("this thread stays in bounds: {panic}");
    };
    source.assert_at(&panic, code);
    let whole = format!("index out of bounds: the len is {len} but the index is {index}");
    let message = panic.message.as_deref().unwrap_or_default();
    assert!(message == whole || message == "index out of bounds", "{panic}");
    Ok(())
}
