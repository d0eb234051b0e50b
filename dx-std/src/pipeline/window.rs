//! The parts of matrices that a pipeline copies, and the two ways to copy them.

use crate::tile::memory::{Region, fits};
use crate::{DxCell, NdSlice, Pod, dx_shared, index, target};
#[cfg(target_arch = "nvptx64")]
use target::native::{can_copy_async, copy_async};

/// The bytes that one thread copies at a time.
const CHUNK_BYTES: usize = 16;

/// A cache line, on which the stages start. `cp.async` fetches a 32-byte sector twice if its
/// destination in shared memory is not aligned to 32 bytes.
#[derive(Clone, Copy)]
#[repr(C, align(128))]
struct Line([u8; 128]);

// SAFETY: it is bytes with no padding.
unsafe impl Pod for Line {}

/// `ROWS` by `COLUMNS` elements of a matrix, which a [`Pipeline`](super::Pipeline) copies to shared
/// memory.
///
/// An element has 1, 2, 4, 8 or 16 bytes, and a row a multiple of 16 bytes. The window may reach
/// past the matrix. It is copied fastest if it does not, and if its rows are contiguous and aligned
/// to 16 bytes.
#[derive(Clone, Copy)]
pub struct Window<'a, T, const ROWS: usize, const COLUMNS: usize> {
    matrix: NdSlice<'a, T, 2>,
    corner: [usize; 2],
    fill: T,
}

impl<'a, T: Pod, const ROWS: usize, const COLUMNS: usize> Window<'a, T, ROWS, COLUMNS> {
    /// The elements in a chunk.
    const CHUNK: usize = {
        assert!(
            CHUNK_BYTES.is_multiple_of(size_of::<T>())
                && (COLUMNS * size_of::<T>()).is_multiple_of(CHUNK_BYTES)
                && ROWS * COLUMNS != 0,
            "a window needs elements of 1, 2, 4, 8 or 16 bytes, and rows of a multiple of 16 bytes"
        );
        CHUNK_BYTES / size_of::<T>()
    };
    const CHUNKS: usize = ROWS * COLUMNS / Self::CHUNK;
    /// The elements from one row of a stage to the next. The padding avoids bank conflicts in a
    /// tile's loads.
    const PITCH: usize = COLUMNS + if size_of::<T>() == 8 { 4 } else { Self::CHUNK };

    /// The window whose first element is at `corner`. Outside the matrix it holds zeros.
    #[inline(always)]
    pub fn new(matrix: NdSlice<'a, T, 2>, corner: [usize; 2]) -> Self {
        // SAFETY: any bits make a `Pod`.
        Self { matrix, corner, fill: unsafe { core::mem::zeroed() } }
    }

    /// The same window, which holds `fill` outside the matrix.
    #[inline(always)]
    #[must_use]
    pub fn fill(self, fill: T) -> Self {
        Self { fill, ..self }
    }

    /// The row and the first column of a chunk.
    #[inline(always)]
    fn position(chunk: usize) -> [usize; 2] {
        [chunk / (COLUMNS / Self::CHUNK), chunk % (COLUMNS / Self::CHUNK) * Self::CHUNK]
    }

    /// Copies with plain loads and stores.
    #[inline(always)]
    #[cfg_attr(dx_check, track_caller)]
    fn copy(&self, to: &Region<DxCell<T>>) {
        let mut chunk = index::number_in_block();
        while chunk < Self::CHUNKS {
            let position @ [row, column] = Self::position(chunk);
            let to = to.address(position).cast::<T>().cast_mut();
            let first = [self.corner[0].saturating_add(row), self.corner[1].saturating_add(column)];
            let from = Region::inside(self.matrix, first, [1, Self::CHUNK]);
            let is_whole =
                |it: &Region<T>| it.strides[1] == 1 && it.first.addr().is_multiple_of(CHUNK_BYTES);
            watch!(write(to, Self::CHUNK));
            if cfg!(target_arch = "nvptx64")
                && let Some(from) = from.filter(is_whole)
            {
                // SAFETY: the chunk is aligned, and within both the matrix and the stage.
                unsafe {
                    let words: [u32; 4] = target::read_wide(from.first.cast_mut().cast());
                    target::store_wide(to.cast(), words);
                }
            } else {
                let mut i = 0;
                while i < Self::CHUNK {
                    let element = self.matrix.get([first[0], first[1].saturating_add(i)]);
                    // SAFETY: the element is a cell of the stage.
                    unsafe { target::store(to.add(i), element.copied().unwrap_or(self.fill)) };
                    i = target::keep_rolled(i + 1);
                }
            }
            chunk = target::keep_rolled(chunk + target::block_dim().count());
        }
    }
}

/// An asynchronous copy whose addresses have been worked out.
pub trait Prepared: Copy {
    /// Whether `cp.async` can make the copy.
    fn is_possible(&self) -> bool;

    /// Starts the copy.
    ///
    /// # Safety
    ///
    /// `is_possible` must hold, and no thread may be reading the stage.
    unsafe fn start(&self);
}

/// One thread's part in the asynchronous copy of a window.
#[derive(Clone, Copy)]
pub struct PreparedWindow<T, const ROWS: usize, const COLUMNS: usize> {
    is_possible: bool,
    /// The thread's first chunk, in the matrix and in the stage.
    source: *const T,
    target: *const DxCell<T>,
    source_pitch: usize,
}

impl<T: Pod, const ROWS: usize, const COLUMNS: usize> Prepared
    for PreparedWindow<T, ROWS, COLUMNS>
{
    #[inline(always)]
    fn is_possible(&self) -> bool {
        self.is_possible
    }

    #[inline(always)]
    unsafe fn start(&self) {
        let position = Window::<T, ROWS, COLUMNS>::position;
        let (chunks, pitch) =
            (Window::<T, ROWS, COLUMNS>::CHUNKS, Window::<T, ROWS, COLUMNS>::PITCH);
        let from = Region { first: self.source, strides: [self.source_pitch, 1] };
        let to = Region { first: self.target, strides: [pitch, 1] };
        let (thread, threads) = (index::number_in_block(), target::block_dim().count());
        for pass in 0..chunks.div_ceil(threads.max(1)) {
            let chunk = crate::dim::mad(pass, threads, thread);
            // Where each pass takes whole rows, all threads move by the same constant.
            let step = if threads.is_multiple_of(chunks / ROWS) {
                position(pass.wrapping_mul(threads))
            } else {
                let (first, own) = (position(thread), position(chunk));
                [own[0].wrapping_sub(first[0]), own[1].wrapping_sub(first[1])]
            };
            if chunk < chunks {
                // SAFETY: the chunk is aligned, and within both the matrix and the stage.
                unsafe { copy_async(from.address(step).cast(), to.address(step).cast()) };
            }
        }
    }
}

impl<A: Prepared, B: Prepared> Prepared for (A, B) {
    #[inline(always)]
    fn is_possible(&self) -> bool {
        self.0.is_possible() & self.1.is_possible()
    }

    #[inline(always)]
    unsafe fn start(&self) {
        // SAFETY: passed on from the caller.
        unsafe {
            self.0.start();
            self.1.start();
        }
    }
}

/// What one step of a [`Pipeline`](super::Pipeline) copies: a [`Window`], or a pair of `Windows`.
/// The trait is sealed.
pub trait Windows: Copy + Sealed {
    /// The copy in shared memory: an `NdSlice<DxCell<T>, 2>` for each window.
    type Stage<'s>;

    #[doc(hidden)]
    type __Prepared: Prepared;

    /// The stage with index `slot`. Each `Tag` has its own shared array, which keeps apart the
    /// windows of all pipelines.
    ///
    /// # Safety
    ///
    /// `slot` must be below `STAGES`, here and in the other two methods.
    #[doc(hidden)]
    unsafe fn __stage<'s, Tag, const STAGES: usize>(slot: usize) -> Self::Stage<'s>;

    /// Computes this thread's addresses for an asynchronous copy into the stage.
    #[doc(hidden)]
    unsafe fn __prepare<Tag, const STAGES: usize>(&self, slot: usize) -> Self::__Prepared;

    /// Copies with plain loads and stores.
    #[doc(hidden)]
    unsafe fn __copy<Tag, const STAGES: usize>(&self, slot: usize);
}

pub trait Sealed {}

impl<T, const ROWS: usize, const COLUMNS: usize> Sealed for Window<'_, T, ROWS, COLUMNS> {}

impl<T: Pod, const ROWS: usize, const COLUMNS: usize> Windows for Window<'_, T, ROWS, COLUMNS> {
    type Stage<'s> = NdSlice<'s, DxCell<T>, 2>;
    type __Prepared = PreparedWindow<T, ROWS, COLUMNS>;

    #[inline(always)]
    unsafe fn __stage<'s, Tag, const STAGES: usize>(slot: usize) -> Self::Stage<'s> {
        let lines = dx_shared!(
            Line; [(STAGES * ROWS * Self::PITCH * size_of::<T>()).div_ceil(size_of::<Line>())]
        );
        let stages = lines.as_ptr().cast::<DxCell<T>>();
        let layout = dx_abi::ArrayLayout { shape: [ROWS, COLUMNS], strides: [Self::PITCH, 1] };
        // SAFETY: it is a stage without its padding.
        unsafe { NdSlice::new(stages.add(slot * ROWS * Self::PITCH), layout) }
    }

    #[inline(always)]
    unsafe fn __copy<Tag, const STAGES: usize>(&self, slot: usize) {
        // SAFETY: passed on from the caller.
        let stage = unsafe { Self::__stage::<Tag, STAGES>(slot) };
        self.copy(&Region::of(stage));
    }

    #[inline(always)]
    unsafe fn __prepare<Tag, const STAGES: usize>(&self, slot: usize) -> Self::__Prepared {
        // SAFETY: passed on from the caller.
        let stage = Region::of(unsafe { Self::__stage::<Tag, STAGES>(slot) });
        let (whole, own) = (Region::of(self.matrix), Self::position(index::number_in_block()));
        let window = Region { strides: [whole.strides[0], 1], ..whole }.starting_at(self.corner);
        PreparedWindow {
            is_possible: can_copy_async(whole.first)
                & whole.has_aligned_rows(CHUNK_BYTES)
                & self.corner[1].is_multiple_of(Self::CHUNK)
                & fits(self.matrix, self.corner, [ROWS, COLUMNS]),
            source: window.address(own),
            target: stage.address(own),
            source_pitch: whole.strides[0],
        }
    }
}

impl<A, B> Sealed for (A, B) {}

impl<A: Windows, B: Windows> Windows for (A, B) {
    type Stage<'s> = (A::Stage<'s>, B::Stage<'s>);
    type __Prepared = (A::__Prepared, B::__Prepared);

    #[inline(always)]
    unsafe fn __stage<'s, Tag, const STAGES: usize>(slot: usize) -> Self::Stage<'s> {
        // SAFETY: passed on from the caller.
        unsafe { (A::__stage::<[Tag; 0], STAGES>(slot), B::__stage::<[Tag; 1], STAGES>(slot)) }
    }

    #[inline(always)]
    unsafe fn __copy<Tag, const STAGES: usize>(&self, slot: usize) {
        // SAFETY: passed on from the caller.
        unsafe {
            self.0.__copy::<[Tag; 0], STAGES>(slot);
            self.1.__copy::<[Tag; 1], STAGES>(slot);
        }
    }

    #[inline(always)]
    unsafe fn __prepare<Tag, const STAGES: usize>(&self, slot: usize) -> Self::__Prepared {
        // SAFETY: passed on from the caller.
        unsafe {
            (self.0.__prepare::<[Tag; 0], STAGES>(slot), self.1.__prepare::<[Tag; 1], STAGES>(slot))
        }
    }
}

#[cfg(not(target_arch = "nvptx64"))]
fn can_copy_async<T>(_from: *const T) -> bool {
    false
}

#[cfg(not(target_arch = "nvptx64"))]
unsafe fn copy_async(_from: *const u8, _to: *const u8) {
    unreachable!("the CPU backend has no asynchronous copies")
}
