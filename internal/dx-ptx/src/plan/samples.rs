//! The specialisations that typical launches get, for tools that have a kernel but no launch.

use std::cmp::Reverse;
use std::mem::offset_of;
use std::sync::Arc;

use dx_abi::{Header, Kind, MAX_BYTES, Slot, index_axes};

use super::{GuardSet, Launch, LaunchKind, Plan, Processor};
use crate::KernelInfo;
use crate::error::Result;
use crate::ir::Module;

/// The blocks of a launch along one, two and three axes, and the threads of each.
const SHAPES: [([usize; 3], [usize; 3]); 3] =
    [([256, 1, 1], [256, 1, 1]), ([8, 32, 1], [32, 8, 1]), ([4, 8, 8], [16, 4, 4])];
/// Each is tried as every word of every value parameter.
const VALUES: [u64; 4] = [1, 256, 1 << 16, 256 << 32 | 256];
/// A buffer length that covers a sample's computed indices, but not every 32-bit index from memory.
const LONG: usize = 1 << 30;

/// One specialisation of a kernel.
pub struct Sample {
    plan: Arc<Plan>,
    guards: GuardSet,
}

impl Sample {
    /// The specialisation that serves any launch of the module's one kernel.
    ///
    /// # Errors
    ///
    /// Those of [`Plan::new`].
    pub fn general(module: &Module) -> Result<Self> {
        Ok(Self { plan: Arc::new(Plan::new(module.clone(), LaunchKind::GENERAL)?), guards: 0 })
    }

    /// The specialisations that large launches of the module's one kernel get. The first is the
    /// best for the kernel's usual kind of launch.
    ///
    /// # Errors
    ///
    /// Those of [`Plan::new`].
    pub fn large(module: &Module) -> Result<Vec<Self>> {
        let kernel = module.functions.iter().find_map(|function| function.kernel.as_ref());
        let Some(kernel) = kernel else { return Ok(Vec::new()) };
        let mut samples = Vec::new();
        for kind in launch_kinds(kernel) {
            let plan = Arc::new(Plan::new(module.clone(), kind)?);
            let (grid, block) = SHAPES[kind.axes - 1];
            let block = kernel.block.unwrap_or(block);
            let threads = [0, 1, 2].map(|axis| grid[axis] * block[axis]);
            let mut sets = Vec::new();
            for length in [threads.iter().product(), LONG] {
                for value in VALUES {
                    let parameters = &parameters(kernel, threads, length, value);
                    sets.push(plan.evaluate(&Launch { parameters, grid, block }));
                }
            }
            sets.sort_by_key(|&guards| Reverse((guards.count_ones(), guards)));
            sets.dedup();
            samples.extend(sets.into_iter().map(|guards| Self { plan: plan.clone(), guards }));
        }
        Ok(samples)
    }

    /// The module that a driver gets.
    ///
    /// # Errors
    ///
    /// Those of [`Plan::module`].
    pub fn module(&self, processor: Processor) -> Result<Module> {
        self.plan.module(self.guards, processor, None)
    }
}

/// The kinds of launch that a kernel is likely to get, the likeliest first.
fn launch_kinds(kernel: &KernelInfo) -> Vec<LaunchKind> {
    let splits = || kernel.slots.iter().filter(|slot| slot.kind.is_split());
    let block_axes = match kernel.block.unwrap_or_default() {
        [_, _, z] if z > 1 => 3,
        [_, y, _] if y > 1 => 2,
        _ => 1,
    };
    let fewest_axes = splits().map(Slot::launch_axes).fold(block_axes, usize::max);
    let single = splits().next().is_some();
    let unit_strides = kernel.slots.iter().any(|slot| slot.axes != 0);
    let of_axes = |axes| LaunchKind { axes, single, unit_strides };
    let mut kinds = Vec::from_iter((fewest_axes..=3).map(of_axes));
    // Without a `Split`, a kernel reads only the axes that it needs, and none of them may be lost.
    if !single {
        kinds.reverse();
    }
    kinds
}

/// The parameter buffer of a launch that covers each `Split`, and whose other buffers have
/// `length`.
fn parameters(kernel: &KernelInfo, [x, y, z]: [usize; 3], length: usize, value: u64) -> Vec<u64> {
    let mut words = vec![value; MAX_BYTES / 8];
    words[..size_of::<Header>() / 8].fill(0);
    words[offset_of!(Header, shared_bytes) / 8] = 32 << 10;
    let output = kernel.slots.iter().find(|slot| slot.kind.is_array_split());
    for slot in &kernel.slots {
        // An input most often has the shape of the output.
        let model =
            output.filter(|it| it.axes == slot.axes && !slot.kind.is_split()).unwrap_or(slot);
        let sizes: &[usize] = match slot.kind {
            _ if slot.axes != 0 => &array_words(slot, model.kind, [x, y, z], length == LONG),
            Kind::Slice | Kind::Cells | Kind::Atomics => &[length],
            Kind::Split => &[x * y * z],
            Kind::Split2 => &[x, y * z, 0, x, 0, y * z],
            _ => continue,
        };
        // The sizes follow the address.
        let after_address = words.iter_mut().skip(usize::from(slot.offset) / 8 + 1);
        after_address.zip(sizes).for_each(|(word, &size)| *word = size as u64);
    }
    words
}

/// The words that follow the address of a dense array. When it is divided as `division` says, the
/// threads cover all of it, or with `has_halo` its interior.
fn array_words(slot: &Slot, division: Kind, threads: [usize; 3], has_halo: bool) -> Vec<usize> {
    const ROW: usize = 32;
    const HALO: usize = 8;
    let axes = usize::from(slot.axes);
    let (mut start, mut extent) = (vec![0; axes], vec![ROW; axes]);
    let threads = threads.into_iter().chain(std::iter::repeat(1));
    for (axis, threads) in index_axes(division, axes).rev().zip(threads) {
        (start[axis], extent[axis]) = (if has_halo { HALO } else { 0 }, threads);
    }
    let shape = Vec::from_iter(start.iter().zip(&extent).map(|(halo, len)| len + 2 * halo));

    let strides = (1..=axes).map(|inner| shape[inner..].iter().product());
    let first = if slot.kind.is_split() { shape[axes - 1] } else { shape.iter().product() };
    let mut words = Vec::from_iter([first].into_iter().chain(shape.clone()).chain(strides));
    if slot.kind.is_split() {
        words.extend(start.into_iter().chain(extent));
    }
    words
}
