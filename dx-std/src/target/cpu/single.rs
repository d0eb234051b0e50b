//! The threads for which a kernel has a copy that LLVM can vectorise.

use core::hint::assert_unchecked;
use core::ops::Range;

use dx_abi::{Header, Kind, Signature, Window};

use super::entry::split_words;
use crate::index::Place;

/// An image kernel tests for the rim before it reads a pixel's neighbours, and a bounds check under
/// such a test stops vectorisation. This far in, the tests of a stencil up to 5x5 fold away.
const RIM: usize = 2;

/// The threads with exactly one element of each `Split`, and exactly one pixel of each `Split2`
/// which is clear of the rim. They go by the indices that [`Place`] gives.
pub(super) struct Single {
    line: usize,
    columns: Range<usize>,
    rows: Range<usize>,
}

impl Single {
    /// `None` if there is nothing to split, or if some thread has two elements.
    ///
    /// # Safety
    ///
    /// `arguments` must match `signature`.
    pub unsafe fn of(
        signature: &Signature,
        arguments: *const Header,
        place: Place,
    ) -> Option<Self> {
        let mut single = Self { line: usize::MAX, columns: 0..usize::MAX, rows: 0..usize::MAX };
        let narrow = |kept: &mut Range<usize>, [start, end]: [usize; 2], size: usize, step| {
            kept.start = kept.start.max(RIM.saturating_sub(start));
            kept.end = kept.end.min(end.min(size.saturating_sub(RIM)).saturating_sub(start));
            (end - start <= step).then_some(())
        };
        for slot in signature.slots() {
            let rest = arguments.wrapping_byte_add(usize::from(slot.offset) + 8);
            match slot.kind {
                Kind::Split => {
                    // SAFETY: the length follows the address.
                    let len = unsafe { rest.cast::<usize>().read() };
                    single.line = (len <= place.along_line().1).then_some(len.min(single.line))?;
                }
                Kind::Split2 => {
                    // SAFETY: the window follows the address.
                    let Window { width, height, xs, ys } = unsafe { rest.cast::<Window>().read() };
                    narrow(&mut single.columns, xs, width, place.along_columns().1)?;
                    narrow(&mut single.rows, ys, height, place.along_rows().1)?;
                }
                _ => {}
            }
        }
        (split_words(signature) != 0).then_some(single)
    }

    /// The `x` of such threads in the row that starts at `place`.
    #[inline]
    pub fn in_row(&self, place: Place) -> Range<usize> {
        if !self.rows.contains(&place.along_rows().0) {
            return 0..0;
        }
        let (line, column) = (place.along_line().0, place.along_columns().0);
        let end = self.line.saturating_sub(line).min(self.columns.end.saturating_sub(column));
        self.columns.start.saturating_sub(column)..end
    }
}

/// Tells LLVM where a pixel is along one axis of its image.
///
/// # Safety
///
/// The thread must be [`Single`].
#[inline(always)]
pub unsafe fn assume_inside(index: usize, size: usize) {
    // LLVM infers few of these from the others, so each usual spelling is stated.
    // SAFETY: `Single::of` leaves out the rim.
    let clear_by = |gap: usize| unsafe {
        assert_unchecked(index >= gap);
        assert_unchecked(index.wrapping_add(gap) < size);
        assert_unchecked(index.wrapping_add(gap) <= size.wrapping_sub(1));
        assert_unchecked(index < size.wrapping_sub(gap));
    };
    clear_by(1);
    clear_by(RIM);
}
