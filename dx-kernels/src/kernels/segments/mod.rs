//! Segmented reduce and scan, which balance their load for segments of any lengths.
//!
//! A long segment is cut into *pieces* of one power-of-two size, counted from its own start, so its
//! values are grouped just as if it stood alone. The pieces' totals form a shorter segment on the
//! next *level*, and so on until one piece holds it all. Level 0 is the input.
//!
//! A segment that starts at index `i` of one level starts at `2 * (i / piece)` of the next. With
//! two *slots* for each piece's worth of values, the long segments never overlap there. So no scan
//! has to lay the levels out, and a slot finds its segment by a binary search of the offsets.

pub mod chunks;
pub mod teams;

use core::ops::Range;

use dx_std::Kernel;
use dx_std::prelude::*;

use super::array_of;
use super::indices::Indices;
use super::scan::results;
use super::tree::Combine;

/// The neighbouring values that one thread combines with no loop.
pub const LEAF: usize = 8;

pub type ReduceKernel<T, S> = Kernel<(Job<'static, T>, &'static [DxCell<T>], S)>;
pub type ScanKernel<T, S> = Kernel<(Job<'static, T>, Scan<'static, T>, S)>;

#[derive(DxParams)]
pub struct Job<'a, T> {
    pub x: &'a [T],
    pub offsets: Indices<'a>,
    /// The levels from 1 up, one after another, as far as they have been written.
    pub totals: &'a [T],
    pub step: Step,
}

/// What one launch does.
#[derive(Clone, Copy, Pod)]
#[repr(C)]
pub struct Step {
    /// With 0, each segment is a task: its one piece on its top level. Otherwise each slot of this
    /// level is a task: its piece of the level below.
    pub level: u32,
    /// The base-2 logarithm of a piece's size.
    pub piece_log: u32,
    pub tasks: usize,
    /// How many tasks a thread takes if it works alone.
    pub batch: usize,
}

#[derive(DxParams)]
pub struct Scan<'a, T> {
    /// For each task, its piece's exclusive prefix within its segment. It is empty if the tasks are
    /// segments.
    pub before: &'a [T],
    /// The results for level 0.
    pub out: &'a [DxCell<T>],
    /// The results for higher levels, which are laid out as `totals` is and are always exclusive.
    pub starts: &'a [DxCell<T>],
    pub inclusive: bool,
}

/// The slot of the next level that belongs to index `i`. Given a level's length, it returns the
/// next level's length.
#[dx_device]
pub fn slot_above(i: usize, piece_log: u32) -> usize {
    2 * i.wrapping_shr(piece_log)
}

/// Neighbouring values of one segment on one level.
#[derive(Clone, Copy)]
struct Span {
    is_input: bool,
    /// Where the level starts in `totals`, and its length.
    level_start: usize,
    level_len: usize,
    /// Where the values start in the level, and their number.
    start: usize,
    len: usize,
}

impl Span {
    const EMPTY: Self = Self { is_input: true, level_start: 0, level_len: 0, start: 0, len: 0 };

    /// The totals of its pieces.
    #[dx_device]
    fn above(self, piece_log: u32) -> Self {
        Self {
            is_input: false,
            level_start: if self.is_input { 0 } else { self.level_start + self.level_len },
            level_len: slot_above(self.level_len, piece_log),
            start: slot_above(self.start, piece_log),
            len: (self.len + 1usize.wrapping_shl(piece_log) - 1).wrapping_shr(piece_log),
        }
    }

    /// Its indices in `x` or in `totals`.
    #[dx_device]
    fn range(self) -> Range<usize> {
        let start = self.level_start + self.start;
        start..start + self.len
    }
}

impl<'a, T: Pod> Job<'a, T> {
    /// The piece of a task, if it has one.
    #[dx_device]
    fn piece(&self, task: usize) -> Option<Span> {
        if task >= self.step.tasks {
            None
        } else if self.step.level == 0 {
            Some(self.top_piece(task))
        } else {
            self.piece_below(task)
        }
    }

    /// A segment on the first level where one piece holds all of it.
    #[dx_device]
    fn top_piece(&self, segment: usize) -> Span {
        let (mut span, piece_log) = (self.input_of(segment), self.step.piece_log);
        while span.len > 1usize.wrapping_shl(piece_log) {
            span = span.above(piece_log);
        }
        span
    }

    /// The piece whose total goes to a slot of the step's level. A slot that no long segment uses
    /// has none.
    #[dx_device]
    fn piece_below(&self, slot: usize) -> Option<Span> {
        let Step { level, piece_log, .. } = self.step;
        let size = 1usize.wrapping_shl(piece_log);
        // Of the segments that start at this slot or before it, only the last can reach it.
        let mut last_start = slot;
        for _ in 0..level {
            last_start = (last_start / 2 + 1).wrapping_shl(piece_log) - 1;
        }
        let started = self.offsets.count_below(self.offsets.count() - 1, last_start + 1);
        let mut span = self.input_of(started.checked_sub(1)?);
        for _ in 1..level {
            span = span.above(piece_log);
        }
        let skipped = (slot - slot_above(span.start, piece_log)).wrapping_shl(piece_log);
        if span.len <= size || skipped >= span.len {
            return None;
        }
        Some(Span { start: span.start + skipped, len: size.min(span.len - skipped), ..span })
    }

    #[dx_device]
    fn input_of(&self, segment: usize) -> Span {
        let (start, end) = (self.offsets.get(segment), self.offsets.get(segment + 1));
        assert!(
            start <= end && end <= self.x.len(),
            "the offsets of segments must never decrease, and must not pass the end of the input"
        );
        Span { is_input: true, level_start: 0, level_len: self.x.len(), start, len: end - start }
    }

    #[dx_device]
    fn values(&self, span: Span) -> &'a [T] {
        &(if span.is_input { self.x } else { self.totals })[span.range()]
    }
}

impl<T: Pod> Scan<'_, T> {
    /// Writes the results for the leaf that starts at index `first` of a piece.
    #[dx_device]
    fn store(&self, op: impl Combine<T>, piece: Span, first: usize, leaf: [T; LEAF], before: T) {
        let out = &(if piece.is_input { self.out } else { self.starts })[piece.range()];
        let results = results(op, leaf, before, self.inclusive && piece.is_input);
        repeat!(for i in 0..LEAF {
            if let Some(cell) = out.get(first + i) {
                cell.set(results[i]);
            }
        });
    }
}

/// The encoded values from index `first` on, with the identity past the end.
#[dx_device]
fn leaf<T: Pod>(op: impl Combine<T>, values: &[T], first: usize) -> [T; LEAF] {
    array_of(op.identity(), |i| {
        values.get(first + i).map_or(op.identity(), |&value| op.encode(value))
    })
}
