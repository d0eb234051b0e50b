//! A product on a device with no tensor cores: each lane fetches the rows and columns that its sums
//! need from the other lanes, and multiplies them alone.
//!
//! The loops stay rolled. Where warps are emulated too, a thread saves all its registers at each
//! shuffle instruction, and drivers are slow to compile many of those.

use super::factor::Factor;
use super::layout::{Lane, holder};
use crate::target::{self, keep_rolled};
use crate::warp;

/// Adds the product of two grids of blocks that are `depth` wide, of which `right` is transposed.
///
/// # Safety
///
/// The pointers must lead to `rows` by `columns`, `rows` by `depth` and `columns` by `depth`
/// blocks.
#[inline(never)]
pub(super) unsafe fn add_product<T: Factor>(
    sums: *mut [T::Sum; 8],
    left: *const T::__Fragment,
    right: *const T::__Fragment,
    rows: usize,
    columns: usize,
    depth: usize,
) {
    let lane = Lane::current(T::__RUN);
    // SAFETY: any bits make a `Pod`.
    let (mut own_rows, mut own_columns): ([_; 4], [_; 8]) = unsafe { core::mem::zeroed() };
    let (mut row, mut column, mut step) = (0, 0, 0);
    while step < depth {
        // SAFETY: each counter is below its limit.
        unsafe {
            if column == 0 {
                gather(&*left.add(index(row, depth, step)), lane.quad << 2, &mut own_rows);
            }
            gather(&*right.add(index(column, depth, step)), lane.in_quad << 3, &mut own_columns);
            add_block::<T>(&mut *sums.add(index(row, columns, column)), &own_rows, &own_columns);
        }
        column = keep_rolled(column.wrapping_add(1));
        if column == columns {
            (row, column) = (row.wrapping_add(1), 0);
        }
        if row == rows {
            (step, row) = (step.wrapping_add(1), 0);
        }
    }
}

#[inline(always)]
fn index(row: usize, width: usize, column: usize) -> usize {
    crate::dim::mad(row, width, column)
}

/// Fetches the fragments of `LANES` lanes, from number `first` on.
#[inline(always)]
fn gather<F: crate::Pod, const LANES: usize>(own: &F, first: usize, all: &mut [F; LANES]) {
    let (words, mut i) = (size_of::<F>() / 4, 0);
    let (own, all) = (core::ptr::from_ref(own).cast::<u32>(), all.as_mut_ptr().cast::<u32>());
    while i < words * LANES {
        let from = first.wrapping_add(i / words) as u32;
        // SAFETY: a fragment is made of `words` aligned words.
        unsafe { all.add(i).write(target::shuffle(warp::ALL, own.add(i % words).read(), from)) };
        i = keep_rolled(i.wrapping_add(1));
    }
}

/// Adds to a lane's sums of one block, from the fragments of its own quad and of the two quads that
/// hold its columns.
#[inline(never)]
fn add_block<T: Factor>(
    sums: &mut [T::Sum; 8],
    rows: &[T::__Fragment; 4],
    columns: &[T::__Fragment; 8],
) {
    let line = |quad: &[T::__Fragment; 4], lower: usize| -> [T; 16] {
        let quad = quad.map(T::__unpack);
        core::array::from_fn(|k| {
            let (lane, element) = holder(T::__RUN, lower % 2, k % 16);
            quad[lane][element % 8]
        })
    };
    let quads = columns.as_chunks::<4>().0;
    let mut i = 0;
    while i < 8 {
        sums[i] = T::add_products(sums[i], &line(rows, i / 2), &line(&quads[i % 2], i / 4));
        i = keep_rolled(i.wrapping_add(1));
    }
}
