//! The host's run of a mirrored function, and the comparison.

use std::collections::BTreeMap;
use std::fmt::Debug;

use dx_std::{Pod, Split};

use super::{Record, Row};
use crate::harness::*;

/// The host's recorder.
#[derive(Default)]
pub struct Labelled {
    /// Each word, after the text of the expression that it came from.
    words: Vec<(&'static str, u64)>,
}

impl Record for Labelled {
    fn word(&mut self, label: &'static str, word: u64) {
        self.words.push((label, word));
    }
}

/// Fails with the first input at which each recorded expression differs.
pub fn compare<I: Pod + Debug>(
    queue: &Queue,
    kernel: Kernel<(&'static [I], Split<'static, Row>)>,
    function: fn(I, &mut Labelled),
    inputs: &[I],
) -> Check {
    let mut rows = queue.zeros::<Row>(inputs.len())?;
    queue.launch(Launch::cover(inputs.len()), kernel, (&queue.upload(inputs)?, &mut rows))?;

    let mut wrong = BTreeMap::new();
    for (&input, row) in inputs.iter().zip(queue.download(&rows)?) {
        let mut want = Labelled::default();
        function(input, &mut want);
        let (count, room) = (want.words.len(), row.len());
        assert!((1..=room).contains(&count), "it records {count} words, and not 1 to {room}");
        want.words.resize(row.len(), ("the unused end of the row", 0));
        for (got, (label, want)) in row.into_iter().zip(want.words) {
            if got != want {
                let text = || format!("`{label}` is {got:#x}, not {want:#x}, for {input:x?}");
                wrong.entry(label).or_insert_with(text);
            }
        }
    }
    if wrong.is_empty() {
        return Ok(());
    }
    let first: Vec<_> = wrong.values().take(12).cloned().collect();
    Err(Stop::Failed(format!("{} expressions differ:\n  {}", wrong.len(), first.join("\n  "))))
}
