//! The threads for which a kernel has a copy that LLVM can vectorise.

use core::hint::assert_unchecked;
use core::ops::Range;

use dx_abi::{Header, Kind, Parts, Signature, Window, index_axes};

use super::entry::split_words;
use crate::index::ThreadPosition;

/// The width of an image's border, whose pixels the `single` copy does not run.
///
/// An image kernel tests for the border before it reads a pixel's neighbours, and a bounds check
/// under such a test stops vectorisation. This far in, the tests of a stencil up to 5x5 fold away.
const BORDER: usize = 2;

/// The threads that have exactly one part of each split, which for an image or an array is clear of
/// the border. The fields bound the indices that [`ThreadPosition`]'s `along` methods give.
pub(super) struct Single {
    line: usize,
    columns: Range<usize>,
    rows: Range<usize>,
    /// The end of the threads along y and along z, for arrays of three axes or more.
    volume: [usize; 2],
}

impl Single {
    /// `None` if there is nothing to split, if some thread has two parts or shares one, or if an
    /// array's last axis has gaps.
    ///
    /// # Safety
    ///
    /// `arguments` must match `signature`.
    pub unsafe fn of(
        signature: &Signature,
        arguments: *const Header,
        position: ThreadPosition,
    ) -> Option<Self> {
        if split_words(signature) == 0 {
            return None;
        }
        // SAFETY: it is only asked for numbers that the signature says are there.
        let word = |index: usize| unsafe { arguments.cast::<usize>().add(index).read() };
        let all = 0..usize::MAX;
        let mut single =
            Self { line: all.end, columns: all.clone(), rows: all.clone(), volume: [all.end; 2] };
        for slot in signature.slots() {
            if slot.last_stride_word().is_some_and(|stride| word(stride) != 1) {
                return None;
            }
            let Some(parts) = slot.parts(word) else { continue };
            if !single.narrow(parts, position) {
                return None;
            }
            if slot.kind == Kind::Split2 {
                let window = arguments.wrapping_byte_add(usize::from(slot.offset) + 8);
                // SAFETY: the window follows the address.
                let Window { width, height, xs, ys } = unsafe { window.cast::<Window>().read() };
                leave_out_border(&mut single.columns, xs[0], width);
                leave_out_border(&mut single.rows, ys[0], height);
            } else if slot.launch_axes() >= 2 {
                let x = index_axes(slot.kind, slot.axes.into()).end - 1;
                let (start, size) = (word(slot.start_word() + x), word(slot.shape_word() + x));
                leave_out_border(&mut single.columns, start, size);
            }
        }
        Some(single)
    }

    /// Leaves out the threads that have none of these parts, and tells whether no thread has two.
    fn narrow(&mut self, parts: Parts, position: ThreadPosition) -> bool {
        let keep = |end: &mut usize, count: usize, (_, threads): (usize, usize)| {
            *end = count.min(*end);
            count <= threads
        };
        match parts {
            Parts::Line(len) => keep(&mut self.line, len, position.along_line()),
            Parts::Plane([x, y]) => {
                keep(&mut self.columns.end, x, position.along_columns())
                    && keep(&mut self.rows.end, y, position.along_rows())
            }
            Parts::Volume([x, y, z]) => {
                keep(&mut self.columns.end, x, position.along_columns())
                    && keep(&mut self.volume[0], y, position.along(|dim| dim.y))
                    && keep(&mut self.volume[1], z, position.along(|dim| dim.z))
            }
            Parts::Warps(_) | Parts::Blocks(_) => false,
        }
    }

    /// The range of `x` of the single threads in the row that starts at `position`.
    #[inline]
    pub fn in_row(&self, position: ThreadPosition) -> Range<usize> {
        let (y, z) = (position.along(|dim| dim.y).0, position.along(|dim| dim.z).0);
        let is_in_volume = y < self.volume[0] && z < self.volume[1];
        if !is_in_volume || !self.rows.contains(&position.along_rows().0) {
            return 0..0;
        }
        let (line, column) = (position.along_line().0, position.along_columns().0);
        let end = self.line.saturating_sub(line).min(self.columns.end.saturating_sub(column));
        self.columns.start.saturating_sub(column)..end
    }
}

/// Removes the threads on the border along one axis, for a window that starts at `start` in an axis
/// of `size`.
fn leave_out_border(threads: &mut Range<usize>, start: usize, size: usize) {
    threads.start = threads.start.max(BORDER.saturating_sub(start));
    threads.end = threads.end.min(size.saturating_sub(BORDER).saturating_sub(start));
}

/// Tells LLVM that a pixel is clear of the border, along one axis of its image.
///
/// # Safety
///
/// The thread must be [`Single`].
#[inline(always)]
pub unsafe fn assume_inside(index: usize, size: usize) {
    // LLVM infers few of these from the others, so each usual spelling is stated.
    // SAFETY: `Single::of` leaves out the border.
    let clear_by = |gap: usize| unsafe {
        assert_unchecked(index >= gap);
        assert_unchecked(index.wrapping_add(gap) < size);
        assert_unchecked(index.wrapping_add(gap) <= size.wrapping_sub(1));
        assert_unchecked(index < size.wrapping_sub(gap));
    };
    clear_by(1);
    clear_by(BORDER);
}
