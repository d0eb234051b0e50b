//! Indices, barriers, warps and shared memory on the GPU.

use core::arch::asm;
use core::hash::{Hash, Hasher};

use crate::Dim3;
use crate::shared::{Site, alignment};

// Intrinsics, unlike `asm!`, tell LLVM the ranges of indices and that a barrier is convergent, and
// so may not be duplicated.
unsafe extern "C" {
    #[link_name = "dx.llvm.nvvm.read.ptx.sreg.laneid"]
    safe fn lane_id() -> u32;
    #[link_name = "dx.llvm.nvvm.barrier.cta.sync.all"]
    safe fn barrier_sync(id: u32);
    #[link_name = "dx.llvm.nvvm.bar.warp.sync"]
    safe fn warp_sync(mask: u32);
    #[link_name = "dx.llvm.nvvm.shfl.sync.idx.i32"]
    safe fn shuffle_sync(mask: u32, word: u32, from: u32, clamp: u32) -> u32;
    #[link_name = "dx.llvm.nvvm.vote.ballot.sync"]
    safe fn ballot_sync(mask: u32, vote: bool) -> u32;
    #[link_name = "dx.llvm.nvvm.activemask"]
    safe fn active_mask() -> u32;
}

macro_rules! indices {
    ($($name:ident: $register:literal),*) => {$(
        mod $name {
            unsafe extern "C" {
                #[link_name = concat!("dx.llvm.nvvm.read.ptx.sreg.", $register, ".x")]
                pub safe fn x() -> u32;
                #[link_name = concat!("dx.llvm.nvvm.read.ptx.sreg.", $register, ".y")]
                pub safe fn y() -> u32;
                #[link_name = concat!("dx.llvm.nvvm.read.ptx.sreg.", $register, ".z")]
                pub safe fn z() -> u32;
            }
        }

        #[inline(always)]
        pub fn $name() -> Dim3 {
            Dim3::new($name::x() as usize, $name::y() as usize, $name::z() as usize)
        }
    )*};
}

indices!(thread_idx: "tid", block_idx: "ctaid", block_dim: "ntid", grid_dim: "nctaid");

/// Tells LLVM the size of the blocks, which removes the bounds checks on a tile of that size.
///
/// It must come before any index is widened to a `usize`. LLVM would merge later widenings with the
/// earlier one, and does not always apply an assumption to an instruction that precedes it.
///
/// # Safety
///
/// The launch must have that size.
#[inline(always)]
pub(super) unsafe fn assume_block(size: Dim3) {
    macro_rules! assume {
        ($($axis:ident)*) => {$(
            // SAFETY: passed on from the caller.
            unsafe {
                core::hint::assert_unchecked(block_dim::$axis() == size.$axis as u32);
                core::hint::assert_unchecked(thread_idx::$axis() < size.$axis as u32);
            }
        )*};
    }
    assume!(x y z);
}

/// The word of the header at byte `OFFSET`, from any function.
#[inline(always)]
pub fn header<const OFFSET: usize>() -> usize {
    let word;
    // SAFETY: the marker becomes a load of the kernel's parameter.
    unsafe {
        asm!("dx.header {}, {};", out(reg64) word, const OFFSET, options(pure, nomem, nostack))
    };
    word
}

#[inline(always)]
pub fn lane() -> usize {
    lane_id() as usize
}

#[inline(always)]
pub fn barrier() {
    barrier_sync(0);
}

#[inline(always)]
pub fn fence() {
    // SAFETY: a fence changes no value.
    unsafe { asm!("fence.sc.gpu;", options(nostack)) }
}

#[inline(always)]
pub fn warp_barrier(mask: u32) {
    warp_sync(mask);
}

#[inline(always)]
pub fn ballot(mask: u32, vote: bool) -> u32 {
    ballot_sync(mask, vote)
}

#[inline(always)]
pub fn shuffle(mask: u32, word: u32, from: u32) -> u32 {
    shuffle_sync(mask, word, from, 31)
}

#[inline(always)]
pub fn active_lanes() -> u32 {
    active_mask()
}

/// A number for each type, which LLVM folds to a constant. A name would not do: all the closures of
/// one function have the same.
#[inline]
fn type_number<T>() -> u64 {
    /// A `TypeId` is a hash already, and writes one word of it.
    struct Word(u64);

    impl Hasher for Word {
        #[inline(always)]
        fn write_u64(&mut self, word: u64) {
            self.0 ^= word;
        }

        #[inline(always)]
        fn write(&mut self, bytes: &[u8]) {
            self.0 = bytes.iter().fold(self.0, |word, &byte| word.rotate_left(8) ^ u64::from(byte));
        }

        #[inline(always)]
        fn finish(&self) -> u64 {
            self.0
        }
    }

    let mut hasher = Word(0);
    typeid::of::<T>().hash(&mut hasher);
    hasher.finish()
}

/// Room for `count` values of `C`. The count must be a constant once this is inlined.
#[inline(always)]
pub fn shared_array<C, Instance>(site: &'static Site, count: usize) -> *const C {
    let storage: *const C;
    // SAFETY: the marker becomes the address of an array of this size and alignment.
    unsafe {
        asm!(
            "dx.shared {}, {}, {}, {}, {};",
            out(reg64) storage,
            in(reg64) site,
            in(reg64) type_number::<(Instance, C)>(),
            in(reg64) size_of::<C>().wrapping_mul(count),
            const alignment::<C>(),
            options(pure, nomem, nostack),
        );
        aligned(storage)
    }
}

#[inline(always)]
pub fn launch_shared<C>() -> *const C {
    let storage: *const C;
    // SAFETY: the marker becomes the address of the dynamic shared memory, with this alignment.
    unsafe {
        asm!(
            "dx.launch_shared {}, {};",
            out(reg64) storage,
            const alignment::<C>(),
            options(pure, nomem, nostack),
        );
        aligned(storage)
    }
}

/// Tells LLVM the alignment, so that it may merge adjacent accesses into vector ones.
#[inline(always)]
unsafe fn aligned<C>(storage: *const C) -> *const C {
    // SAFETY: passed on from the caller.
    unsafe { core::hint::assert_unchecked(storage.addr() % const { alignment::<C>() } == 0) };
    storage
}

/// Hides a loop's counter from LLVM, so that it neither unrolls nor duplicates the loop.
#[inline(always)]
pub fn keep_rolled(mut counter: usize) -> usize {
    // SAFETY: the move changes nothing, and the pragma is a hint.
    unsafe {
        asm!(
            ".pragma \"nounroll\"; mov.b64 {0}, {0};", inout(reg64) counter, options(nomem, nostack)
        )
    };
    counter
}
