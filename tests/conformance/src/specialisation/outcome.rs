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
