//! Random shapes and arguments, and the memory that a kernel then sees.

use dx_ptx::LaunchKind;
use fastrand::Rng;

/// Where each slice is among the arguments, and the size of its elements. Its length follows.
pub const SLICES: [(usize, u64); 2] = [(72, 4), (88, 1)];
/// The address that results go to.
pub const OUT: usize = 104;
/// The launch's offset along x, and the kernel's own numbers.
pub const NUMBERS: [usize; 5] = [40, 112, 120, 128, 136];
pub const BYTES: usize = 144;
pub const SINGLE: usize = std::mem::offset_of!(dx_abi::Header, single);

#[derive(Clone, Debug)]
pub struct Launch {
    /// The parameter buffer as the host has it. As on OpenCL, its addresses are not the device's.
    pub words: [u64; BYTES / 8],
    pub grid: [usize; 3],
    pub block: [usize; 3],
    pub axes: usize,
    /// The seed of what the slices hold.
    pub contents: u64,
}

/// A number that is mostly small, and otherwise near one at which some width wraps.
pub fn edge(rng: &mut Rng) -> u64 {
    let wraps = [7, 8, 15, 16, 30, 31, 31, 32, 32, 63].map(|bits| 1i64 << bits);
    let wrap = rng.choice(wraps).unwrap().wrapping_mul(rng.choice([1, 1, 1, -1, 0]).unwrap());
    match rng.u8(..16) {
        0..4 => wrap.wrapping_add(rng.i64(-3..3)) as u64,
        4 | 5 => rng.u64(..300),
        6 => (rng.i64(..) >> rng.u32(..64)) as u64,
        _ => rng.u64(..9),
    }
}

impl Launch {
    pub fn new(rng: &mut Rng) -> Self {
        let words = std::array::from_fn(|_| edge(rng));
        let mut launch =
            Self { words, grid: [1; 3], block: [1; 3], axes: rng.usize(1..=3), contents: 0 };
        launch.words[SINGLE / 8] = rng.bool().into();
        (0..4).for_each(|_| launch.change(&[], rng));
        launch
    }

    pub fn kind(&self) -> LaunchKind {
        LaunchKind { axes: self.axes, single: self.words[SINGLE / 8] == 1, unit_strides: false }
    }

    /// What the range analysis is told of the launch.
    pub fn on_host(&self) -> dx_ptx::Launch<'_> {
        dx_ptx::Launch { parameters: &self.words, grid: self.grid, block: self.block }
    }

    /// Changes one number of the launch, often to a value near one that a thread has `compared`.
    pub fn change(&mut self, compared: &[u64], rng: &mut Rng) {
        let recent = &compared[compared.len().saturating_sub(rng.usize(2..20))..];
        let near = rng.choice(recent).map(|value| value.wrapping_add(rng.i64(-1..3) as u64));
        let (value, axis) = (near.filter(|_| rng.u8(..4) != 0), rng.usize(..self.axes));
        let value = value.unwrap_or_else(|| edge(rng));
        match rng.u8(..9) {
            0 => self.grid[axis] = value.clamp(1, [i32::MAX as u64, 65535, 65535][axis]) as usize,
            1 => self.block[axis] = value.clamp(1, [1024, 1024, 64][axis]) as usize,
            2..5 => self.words[rng.choice(SLICES).unwrap().0 / 8 + 1] = value,
            5 => {
                let limit = rng.choice([1 << 31, 1 << 31, 1 << 32, 1 << 63]).unwrap();
                NUMBERS.iter().for_each(|at| self.words[at / 8] = limit + 1 - rng.u64(..4));
            }
            _ => self.words[rng.choice(NUMBERS).unwrap() / 8] = value,
        }
        SLICES.iter().for_each(|(at, _)| self.words[at / 8 + 1] %= 1 << 48);
    }

    /// A block and a thread in it, mostly at the ends of their axes.
    pub fn thread(&self, rng: &mut Rng) -> [[u64; 3]; 2] {
        let place = |size: usize| [0, size - 1, size - 1, rng.usize(..size)][rng.usize(..4)] as u64;
        let all: Vec<_> = self.grid.into_iter().chain(self.block).map(place).collect();
        [[all[0], all[1], all[2]], [all[3], all[4], all[5]]]
    }

    pub fn special(&self, name: &str, [block, thread]: &[[u64; 3]; 2]) -> Option<u64> {
        let (name, axis) = name.split_once('.')?;
        let axis = "xyz".find(axis)?;
        Some(match name {
            "%tid" => thread[axis],
            "%ctaid" => block[axis],
            "%ntid" => self.block[axis] as u64,
            _ => self.grid[axis] as u64,
        })
    }

    /// The word that starts at an offset in the parameter buffer, or at an address.
    pub fn read(&self, in_arguments: bool, at: u64) -> u64 {
        match at as usize {
            _ if !in_arguments => edge(&mut Rng::with_seed(at ^ self.contents)),
            at if at == OUT || SLICES.iter().any(|slice| slice.0 == at) => address(at),
            at => self.words[at / 8] >> (at % 8 * 8),
        }
    }

    /// Whether a load of so many bytes is aligned, and inside a slice.
    pub fn holds(&self, first: u64, bytes: u64) -> bool {
        let inside = |&(at, size): &(usize, u64)| {
            let end = address(at) + self.words[at / 8 + 1] * size;
            first >= address(at) && first.saturating_add(bytes) <= end
        };
        first.is_multiple_of(bytes) && SLICES.iter().any(inside)
    }
}

/// The device address of the buffer whose slot is at this offset in the parameter buffer.
fn address(at: usize) -> u64 {
    (at as u64) << 52
}
