//! The builds that large launches get, found by proving some typical ones as the runtime would.

use std::collections::BTreeSet;
use std::mem::offset_of;

use dx_abi::{Header, Kind, MAX_BYTES};
use dx_ptx::{KernelInfo, Module};

/// The blocks of a launch along one, two and three axes, and the threads of each.
const SHAPES: [([usize; 3], [usize; 3]); 3] =
    [([256, 1, 1], [256, 1, 1]), ([8, 32, 1], [32, 8, 1]), ([4, 8, 8], [16, 4, 4])];
/// Each is tried as every word of every value.
const VALUES: [u64; 4] = [1, 256, 1 << 16, 256 << 32 | 256];
/// Longer than a sample's indices need, but not than an index from memory could be.
const LONG: usize = 1 << 30;

/// The first is the best for the kernel's usual sort of launch.
pub fn fitted(info: &KernelInfo, module: &Module) -> Vec<Module> {
    let has = |kind: Kind| info.slots.iter().any(|slot| slot.kind == kind);
    let fewest_axes = match info.block.unwrap_or_default() {
        [_, _, z] if z > 1 => 3,
        [_, y, _] if y > 1 || has(Kind::Split2) => 2,
        _ => 1,
    };
    let single = has(Kind::Split) || has(Kind::Split2);
    let mut all_axes = Vec::from_iter(fewest_axes..=3);
    // Without a `Split`, a kernel reads only the axes that it needs, and none of them may be lost.
    if !single {
        all_axes.reverse();
    }

    let mut builds = Vec::new();
    for axes in all_axes {
        let mut module = module.clone();
        module.specialise(axes, single);
        let (grid, block) = SHAPES[axes - 1];
        let (block, proof) = (info.block.unwrap_or(block), module.proof());
        let threads = [0, 1, 2].map(|axis| grid[axis] * block[axis]);
        let lengths = [threads.iter().product(), LONG];
        let samples = lengths.into_iter().flat_map(|length| VALUES.map(|value| (length, value)));
        let proven = samples.map(|(length, value)| {
            let proven = proof.run(&arguments(info, threads, length, value), grid, block);
            (proven.count_ones(), proven)
        });
        builds.extend(BTreeSet::from_iter(proven).into_iter().rev().map(|(_, proven)| {
            let mut module = module.clone();
            module.assume(proven);
            module
        }));
    }
    builds
}

/// The argument block of a launch that covers each `Split`, whose other buffers have that length.
fn arguments(info: &KernelInfo, [x, y, z]: [usize; 3], length: usize, value: u64) -> Vec<u64> {
    let mut words = vec![value; MAX_BYTES / 8];
    words[..size_of::<Header>() / 8].fill(0);
    words[offset_of!(Header, shared_bytes) / 8] = 32 << 10;
    for slot in &info.slots {
        let sizes: &[usize] = match slot.kind {
            Kind::Slice | Kind::Cells | Kind::Atomics => &[length],
            Kind::Split => &[x * y * z],
            Kind::Split2 => &[x, y * z, 0, x, 0, y * z],
            _ => continue,
        };
        // The sizes follow the address.
        let buffer = &mut words[usize::from(slot.offset) / 8..];
        buffer.iter_mut().zip([&0].into_iter().chain(sizes)).for_each(|(to, &it)| *to = it as u64);
    }
    words
}
