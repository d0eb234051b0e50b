//! Assertions whose messages stay short.

use std::fmt::Debug;

use super::*;

/// What an output holds before a launch, so that a stray or missing store shows.
pub const UNTOUCHED: u32 = 0xdead_beef;

/// Asserts that two sequences are equal.
#[track_caller]
pub fn same<T: PartialEq + Debug>(got: &[T], want: impl IntoIterator<Item = T>) {
    let want: Vec<T> = want.into_iter().collect();
    assert_eq!(got.len(), want.len(), "the lengths differ");
    let mut wrong = (0..got.len()).filter(|&i| got[i] != want[i]);
    if let Some(i) = wrong.next() {
        let (count, len) = (wrong.count() + 1, got.len());
        panic!("element {i} is {:?}, not {:?}; {count} of {len} are wrong", got[i], want[i]);
    }
}

/// Asserts that a call failed with an error of this `kind` whose text contains `words`.
#[track_caller]
pub fn rejected<T>(
    result: dx_runtime::Result<T>,
    kind: ErrorKind,
    words: &str,
) -> dx_runtime::Error {
    let Err(error) = result else { panic!("the call succeeded; expected {kind:?}") };
    assert_eq!(error.kind(), kind, "{error}");
    assert!(error.to_string().contains(words), "`{words}` is not in: {error}");
    error
}
