//! Address spaces, parameters and indices.

use dx_std::prelude::*;

use super::MAX_THREADS;

#[dx_constant]
static WEIGHTS: [u16; 5] = [1, 0x8000, 0xffff, 77, 0x1234];
static RECORDS: [(u8, u64); 3] = [(0x80, u64::MAX), (3, 1 << 40), (0xff, 5)];
/// A table of addresses, which OpenCL C cannot initialise as PTX does.
static WORDS: [&str; 4] = ["grid", "block", "warp", "thread"];

pub fn constant_tables([a, b, c]: [u64; 3]) -> [u64; 3] {
    let (small, large) = RECORDS[b as usize % RECORDS.len()];
    let word = WORDS[c as usize % WORDS.len()].as_bytes();
    [
        u64::from(WEIGHTS[a as usize % WEIGHTS.len()]),
        large ^ u64::from(small),
        u64::from(word[word.len() - 1 - a as usize % 4]),
    ]
}

/// Indices known only at run time keep the array in memory, where it is read at two widths.
pub fn private_arrays([a, b, c]: [u64; 3]) -> [u64; 2] {
    let mut bytes = [0u8; 32];
    for step in 0..c % 32 {
        bytes[(a >> step) as usize % 32] ^= (b >> step) as u8;
    }
    let (words, _) = bytes.as_chunks::<8>();
    [u64::from_le_bytes(words[b as usize % 4]), u64::from(bytes[a as usize % 32])]
}

/// OpenCL C 1.2 has no generic pointers, so dx tags each with its address space.
#[dx_global]
pub fn mixed_pointers(x: &[u32], out: &[DxCell<[u32; 4]>]) {
    let (t, i) = (dx_thread_idx_x!(), dx_global_idx_x!());
    let (shared, global) = (&dx_shared!([[u32; 4]; MAX_THREADS])[t], &out[i]);
    let mut private = [1, 2, 3, 4];
    for (cell, value) in shared.iter().zip([5, 6, 7, 8]) {
        cell.set(value);
    }
    global.set([9, 10, 11, 12]);
    let arrays: [*mut u32; 3] = [
        private.as_mut_ptr(),
        shared.as_ptr().cast_mut().cast(),
        core::ptr::from_ref(global).cast_mut().cast(),
    ];
    let (from, to, at) = (x[i] as usize % 3, (x[i] >> 8) as usize % 3, (x[i] >> 16) as usize % 4);
    // SAFETY: each pointer is to four `u32` that only this thread uses, and a `DxCell` is a
    // transparent cell, so it may be written through a shared reference.
    unsafe { *arrays[to].add(at) = *arrays[from].add(3 - at) ^ x[i] };
    global.set([private[at], shared[at].get(), global.get()[at], x[i]]);
}

/// A struct with padding, and with fields that must be widened with their sign.
#[derive(Clone, Copy, Pod)]
#[repr(C)]
pub struct Settings {
    pub small: i8,
    pub large: u64,
    pub table: [i16; 3],
    pub last: u32,
}

impl Settings {
    pub fn apply(&self, x: u32) -> [u64; 4] {
        let entry = self.table[x as usize % 3];
        [self.small as u64, self.large ^ u64::from(x), entry as u64, u64::from(self.last)]
    }
}

#[dx_global]
pub fn struct_parameters(x: &[u32], out: Split<[u64; 4]>, settings: Settings) {
    for (i, out) in out {
        *out = settings.apply(x[i]);
    }
}

/// One byte for each axis.
pub fn pack(position: Dim3) -> u32 {
    (position.x | position.y << 8 | position.z << 16) as u32
}

#[dx_global]
pub fn indices_3d(x: &[u32], out: &[DxCell<[u32; 4]>]) {
    let number = |at: Dim3, size: Dim3| (at.z * size.y + at.y) * size.x + at.x;
    let (thread, block, size) = (dx_thread_idx!(), dx_block_idx!(), dx_block_dim!());
    let i = number(block, dx_grid_dim!()) * size.x * size.y * size.z + number(thread, size);
    out[i].set([pack(thread), pack(block), pack(dx_global_idx!()), x[i] ^ pack(dx_grid_dim!())]);
}
