//! Where a reduction's values come from, and moving them 16 bytes at a time.

use dx_std::Scalar;
use dx_std::prelude::*;

use super::array_of;
use super::tree::Combine;

/// Neighbouring elements that one thread moves together.
pub const GROUP: usize = 4;

pub type Rows<T, const ROWS: usize> = [[T; GROUP]; ROWS];

/// The values that a kernel combines.
pub trait Source<T: Pod>: Copy {
    fn count(self) -> usize;

    fn get(self, i: usize) -> T;

    /// The `N` values from `start`.
    fn array<const N: usize>(self, start: usize) -> [T; N];

    /// Group number `first` and those that follow it a warp apart, if all are whole and aligned.
    fn rows<const ROWS: usize>(self, first: usize) -> Option<Rows<T, ROWS>>;
}

/// A group whose alignment allows 16-byte loads and stores.
#[derive(Clone, Copy, Pod)]
#[repr(C, align(16))]
struct Group<T>([T; GROUP]);

/// The whole vectors of a slice, or none if they are not aligned.
#[dx_device]
pub fn vectors<T: Scalar>(slice: &[T]) -> &[Vec4<T>] {
    // SAFETY: a `Vec4<T>` is four `T`s with a larger alignment.
    unsafe { regrouped(slice) }
}

/// The whole groups of a slice, or none if they are not aligned.
///
/// # Safety
///
/// `G` must be `GROUP` of `E`, but for its alignment and any padding at its end.
#[dx_device]
unsafe fn regrouped<E, G>(slice: &[E]) -> &[G] {
    let start = slice.as_ptr().cast::<G>();
    let fits = size_of::<G>() == GROUP * size_of::<E>() && start.is_aligned();
    // Even with no groups the pointer derives from the slice, so that dx can still tell which
    // buffer it points into.
    let start = start.map_addr(|address| address & !(align_of::<G>() - 1));
    // SAFETY: the groups are aligned, have no padding of their own, and lie inside the slice.
    unsafe { core::slice::from_raw_parts(start, if fits { slice.len() / GROUP } else { 0 }) }
}

/// The groups that [`Source::rows`] names, and those between them.
#[dx_device]
fn spanned<G, const ROWS: usize>(groups: &[G], first: usize) -> Option<&[G]> {
    groups.get(first..first + (ROWS - 1) * warp::SIZE + 1)
}

impl<T: Pod> Source<T> for &[T] {
    #[dx_device]
    fn count(self) -> usize {
        self.len()
    }

    #[dx_device]
    fn get(self, i: usize) -> T {
        self[i]
    }

    #[dx_device]
    fn array<const N: usize>(self, start: usize) -> [T; N] {
        let values = &self[start..][..N];
        array_of(values[0], |i| values[i])
    }

    #[dx_device]
    fn rows<const ROWS: usize>(self, first: usize) -> Option<Rows<T, ROWS>> {
        // SAFETY: a `Group<T>` is `GROUP` of `T` with a larger alignment.
        let groups = spanned::<Group<T>, ROWS>(unsafe { regrouped(self) }, first)?;
        Some(array_of(groups[0].0, |row| groups[row * warp::SIZE].0))
    }
}

/// The values of a source, in the form that an operation [works on](Combine::encode).
#[derive(Clone, Copy)]
pub struct Encoded<S, O>(pub S, pub O);

impl<T: Pod, S: Source<T>, O: Combine<T>> Source<T> for Encoded<S, O> {
    #[dx_device]
    fn count(self) -> usize {
        self.0.count()
    }

    #[dx_device]
    fn get(self, i: usize) -> T {
        self.1.encode(self.0.get(i))
    }

    #[dx_device]
    fn array<const N: usize>(self, start: usize) -> [T; N] {
        self.1.encode_all(self.0.array(start))
    }

    #[dx_device]
    fn rows<const ROWS: usize>(self, first: usize) -> Option<Rows<T, ROWS>> {
        let rows = self.0.rows::<ROWS>(first)?;
        if const { !O::ENCODES } {
            return Some(rows);
        }
        Some(array_of(rows[0], |row| self.1.encode_all(rows[row])))
    }
}

/// The index of an element of the rows that start with group `first`.
#[dx_device]
pub fn index(first: usize, row: usize, i: usize) -> usize {
    (first + row * warp::SIZE) * GROUP + i
}

/// The fallback for [`Source::rows`]: scalar loads for any alignment, with `padding` past the end.
#[dx_device]
pub fn ragged_rows<T: Pod, const ROWS: usize>(
    source: impl Source<T>,
    first: usize,
    padding: T,
) -> Rows<T, ROWS> {
    let get = |at| if at < source.count() { source.get(at) } else { padding };
    array_of([padding; GROUP], |row| array_of(padding, |i| get(index(first, row, i))))
}

/// Writes rows where [`Source::rows`] would read them, except for what lies past the end. It asks
/// for each row just before its store, because all of them at once would not fit in registers.
#[dx_device]
pub fn set_rows<T: Pod, const ROWS: usize>(
    out: &[DxCell<T>],
    first: usize,
    values_of: impl Fn(usize) -> [T; GROUP],
) {
    // SAFETY: a cell has the layout of its value.
    match spanned::<DxCell<Group<T>>, ROWS>(unsafe { regrouped(out) }, first) {
        Some(groups) => repeat!(for row in 0..ROWS {
            groups[row * warp::SIZE].set(Group(values_of(row)));
        }),
        None => repeat!(for row in 0..ROWS {
            let values = values_of(row);
            repeat!(for i in 0..GROUP {
                if let Some(cell) = out.get(index(first, row, i)) {
                    cell.set(values[i]);
                }
            });
        }),
    }
}
