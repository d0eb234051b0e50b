//! The crates that hold a batch of functions.

use std::ops::Range;

use crate::generate;

/// The functions in most kernels. Each kernel costs a build by the driver, but with many more the
/// range analysis would reach its limits before the last of them.
const KERNEL_FUNCTIONS: u64 = 40;
/// A kernel this small also gets the vectorised copy for OpenCL's CPU devices. PoCL takes several
/// times as long for that, so only the last few functions of each thousand are in such kernels.
const SMALL_KERNEL_FUNCTIONS: u64 = 10;

const INTERFACE: &str = include_str!("interface.rs");

/// The seeds of the kernel that has this function. Its first seed is a kernel's number. A function
/// has the same neighbours and the same inputs in any batch.
pub fn kernel_of(seed: u64) -> Range<u64> {
    // A loop nest is several times the size of another function.
    let is_small = seed % 1000 >= 1000 - KERNEL_FUNCTIONS || seed >= generate::ONLY_NESTS;
    let size = if is_small { SMALL_KERNEL_FUNCTIONS } else { KERNEL_FUNCTIONS };
    let start = seed - seed % size;
    start..start + size
}

/// The value of a kernel's first argument that selects this function.
pub fn selector(seed: u64) -> u32 {
    (seed - kernel_of(seed).start) as u32
}

/// Splits the seeds at the boundaries of kernels.
pub fn kernels(seeds: Range<u64>) -> impl Iterator<Item = Range<u64>> {
    let starts = seeds.clone().filter(move |&seed| seed == seeds.start || selector(seed) == 0);
    starts.map(move |start| start..kernel_of(start).end.min(seeds.end))
}

/// The source of the GPU crate. A launch runs just one function, so that a panic or a crash is that
/// function's alone. All are inlined, since the range analysis looks only at a kernel's entry.
pub fn for_gpu(seeds: Range<u64>) -> String {
    let mut text = format!(
        "#![no_std]\n#![allow(warnings, arithmetic_overflow, unconditional_panic)]\n\
         use dx_std::prelude::*;\n{INTERFACE}"
    );
    for seeds in kernels(seeds) {
        let (kernel, mut arms) = (kernel_of(seeds.start).start, String::new());
        for seed in seeds {
            text += &format!("#[inline(always)]\n{}", generate::function(seed));
            arms +=
                &format!("        {} => f{seed}(x, &s, t, m, bytes, words, r),\n", selector(seed));
        }
        text += &format!(
            "#[dx_global]
pub fn k{kernel}(
    selector: u32, inputs: &[Input], arrays: &[Arrays], bytes: &[u8], words: &[u32], rows: Split<Row>,
    a8: u8, b8: u8, a16: u16, b16: u16, a32: u32, b32: u32, a64: u64, b64: u64, a128: u128, b128: u128,
) {{
    let s = Input {{ a8, b8, a16, b16, a32, b32, a64, b64, a128, b128 }};
    let Some((i, r)) = rows.into_iter().next() else {{ return }};
    let (x, t, m) = (&inputs[i], dx_global_idx_x!(), &arrays[0]);
    match selector {{
{arms}        _ => return,
    }}
    r.returned = 1;
}}
"
        );
    }
    text
}

/// The source of the oracle: the functions, and their list `FUNCTIONS`.
pub fn for_host(seeds: Range<u64>) -> String {
    let functions: String = seeds.clone().map(generate::function).collect();
    let names: String = seeds.map(|seed| format!("f{seed}, ")).collect();
    let interface = INTERFACE.replace(", dx_std::Pod", "");
    format!("{interface}{functions}static FUNCTIONS: &[Function] = &[{names}];\n")
}
