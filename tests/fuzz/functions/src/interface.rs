// The types that the generated functions work on. This text also starts each batch's source, both
// for the GPU and for the oracle, which has no dependencies.

/// A thread's input, or a launch's scalar arguments. Each width has fields of its own, because
/// LLVM treats a narrow load differently from the truncation of a wide one.
#[derive(Clone, Copy, Debug, dx_std::Pod)]
#[repr(C)]
pub struct Input {
    pub a128: u128,
    pub b128: u128,
    pub a64: u64,
    pub b64: u64,
    pub a32: u32,
    pub b32: u32,
    pub a16: u16,
    pub b16: u16,
    pub a8: u8,
    pub b8: u8,
}

/// Read-only arrays of random numbers.
#[derive(Clone, Copy, dx_std::Pod)]
#[repr(C)]
pub struct Arrays {
    pub longs: [u64; 256],
    pub words: [u32; 256],
    pub shorts: [u16; 256],
    pub bytes: [u8; 256],
    pub hundred: [u32; 100],
    pub square: [[u32; 16]; 16],
    pub oblong: [[u16; 10]; 26],
    pub tall: [[u8; 4]; 256],
    pub large: [u16; 65536],
}

/// All that one thread may write. It starts as zeros.
#[derive(Clone, Copy, PartialEq, dx_std::Pod)]
#[repr(C)]
pub struct Row {
    /// It stays 0 if the thread panics.
    pub returned: u64,
    pub out: [u64; 11],
    pub words: [u32; 128],
    pub bytes: [u8; 256],
}

/// A generated function. It takes `x`, the thread's input; `s`, the scalar arguments; `t`, the
/// global index; the arrays `m`; the slices `bytes` and `words`; and the thread's row `r`.
pub type Function = fn(&Input, &Input, usize, &Arrays, &[u8], &[u32], &mut Row);
