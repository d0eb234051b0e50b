//! What the functions are run on, which is the same for the oracle and for every device.

use std::array;
use std::sync::LazyLock;

use fastrand::Rng;

use crate::generate::Type;
use crate::interface::{Arrays, Input};
use crate::source;

pub const BLOCKS: usize = 2;
/// A multiple of 8, so that OpenCL's CPU devices run their vectorised copy of a kernel too.
pub const BLOCK_THREADS: usize = 16;
pub const THREADS: usize = BLOCKS * BLOCK_THREADS;

/// Launches of the kernel's general code, which the driver builds once.
const PLAIN_LAUNCHES: usize = 15;
/// Specialised launches are few, because each may cost the driver another build.
const SPECIALISED_LAUNCHES: usize = 1;
pub const LAUNCHES: usize = PLAIN_LAUNCHES + SPECIALISED_LAUNCHES;

/// One launch of a function.
pub struct Trial {
    pub arguments: Input,
    pub threads: [Input; THREADS],
    /// The global index of the first thread.
    pub offset: usize,
    /// The length of both slices.
    pub len: usize,
    /// Whether the kernel is specialised for this launch by the range analysis.
    pub is_specialised: bool,
}

/// The launches of function `seed`, and of the others in its kernel.
pub fn trials(seed: u64) -> Vec<Trial> {
    let rng = &mut Rng::with_seed(!source::kernel_of(seed).start);
    let trial = |number| {
        let edge = 1 << [7, 8, 15, 16, 31, 32][rng.usize(..6)];
        Trial {
            arguments: input(rng),
            threads: array::from_fn(|_| input(rng)),
            offset: if rng.bool() { 0 } else { edge - rng.usize(..=THREADS) },
            len: [200, 256, 256, 300, 1 << 16, MAX_LEN][rng.usize(..6)],
            is_specialised: number >= PLAIN_LAUNCHES,
        }
    };
    (0..LAUNCHES).map(trial).collect()
}

fn input(rng: &mut Rng) -> Input {
    let mut edge = |bits| Type::new(false, bits).edge(rng);
    Input {
        a128: edge(128) as u128,
        b128: edge(128) as u128,
        a64: edge(64) as u64,
        b64: edge(64) as u64,
        a32: edge(32) as u32,
        b32: edge(32) as u32,
        a16: edge(16) as u16,
        b16: edge(16) as u16,
        a8: edge(8) as u8,
        b8: edge(8) as u8,
    }
}

const MAX_LEN: usize = 70_000;

/// The read-only memory.
pub struct Tables {
    pub arrays: Arrays,
    pub bytes: Vec<u8>,
    pub words: Vec<u32>,
}

pub static TABLES: LazyLock<Box<Tables>> = LazyLock::new(|| {
    let mut rng = Rng::with_seed(0);
    let arrays = Arrays {
        longs: array::from_fn(|_| rng.u64(..)),
        words: array::from_fn(|_| rng.u32(..)),
        shorts: array::from_fn(|_| rng.u16(..)),
        bytes: array::from_fn(|_| rng.u8(..)),
        hundred: array::from_fn(|_| rng.u32(..)),
        square: array::from_fn(|_| array::from_fn(|_| rng.u32(..))),
        oblong: array::from_fn(|_| array::from_fn(|_| rng.u16(..))),
        tall: array::from_fn(|_| array::from_fn(|_| rng.u8(..))),
        large: array::from_fn(|_| rng.u16(..)),
    };
    let bytes = (0..MAX_LEN).map(|_| rng.u8(..)).collect();
    let words = (0..MAX_LEN).map(|_| rng.u32(..)).collect();
    Box::new(Tables { arrays, bytes, words })
});
