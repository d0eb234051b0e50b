//! Unrolls a rolled loop that walks a `&[T]` in short steps and has a check that must stay. dx-llvm
//! leaves such a loop rolled if each thread walks a part of its own, as with the rows of a sparse
//! matrix.
//!
//! Each step would wait for its own load, and the line that it came from may have left the cache by
//! the next. Here the loads of several steps come first, if they all lie inside the slice. Then
//! copies of the loop's body follow, with all their exits, as `predicated` writes them. So a short
//! walk needs no second loop for its last steps.

use std::collections::BTreeSet;

use super::predicated::Steps;
use super::straight_loop::{self, SECTOR_BYTES, Walk, Writer, slice_of};
use crate::analysis::graph::Graph;
use crate::analysis::liveness::Live;
use crate::analysis::loops::{Loop, Loops};
use crate::analysis::pointers::{Pointers, Spaces};
use crate::ir::{BlockId, Function, InstId, Instruction, IntOp, Op, Operand, Reg};

const MAX_STEPS: u64 = 8;
/// The most bytes that the early loads may hold in registers.
const MAX_BYTES: u64 = 64;
const MAX_EXITS: usize = 4;
const MAX_INSTRUCTIONS: usize = 48;
/// The most loops that are unrolled. Each multiplies its code, and the time to build it.
const MAX_LOOPS: usize = 16;

/// A load whose address grows by `stride` at each step.
struct Load {
    block: BlockId,
    position: InstId,
    instruction: Instruction,
    stride: i64,
    /// The walk of one step, from the address register as it is at the step's start.
    walk: Walk,
}

pub fn run(function: &mut Function, spaces: &Spaces) {
    let Some(Loops { by_header, .. }) = Loops::of(&Graph::of(function)) else { return };
    let pointers = Pointers::of(function, spaces);
    let mut unrolled = 0;
    for (&header, own) in &by_header {
        let loads = loads(function, &pointers, own);
        if loads.is_empty() {
            continue;
        }
        let Some(chain) = straight_loop::chain(function, header, own) else { continue };
        if chain.iter().any(|link| !link.arms.is_empty()) {
            continue;
        }
        let chain = Vec::from_iter(chain.iter().map(|link| link.block));
        let bytes: u64 = loads.iter().map(|load| load.walk.size as u64).sum();
        if let Some(steps @ 2..) = MAX_BYTES.checked_div(bytes).filter(|_| unrolled < MAX_LOOPS) {
            unrolled += 1;
            unroll(function, &chain, &loads, steps.min(MAX_STEPS) as i64);
        }
    }
}

fn loads(function: &Function, pointers: &Pointers, own: &Loop) -> Vec<Load> {
    let code: Vec<_> = (own.body.iter())
        .flat_map(|&id| {
            function.blocks[id].instructions().map(move |(index, it)| ((id, index), it))
        })
        .collect();
    let targets = own.body.iter().flat_map(|&id| function.blocks[id].end.targets());
    let exits = targets.filter(|target| !own.body.contains(target)).count();
    let [latch] = own.latches[..] else { return Vec::new() };
    // A loop with more exits than this has been unrolled already.
    if !(2..=MAX_EXITS).contains(&exits) || code.len() > MAX_INSTRUCTIONS {
        return Vec::new();
    }
    let walking = |&((block, position), load): &((BlockId, InstId), &Instruction)| {
        let (slice, access) = (slice_of(function, pointers, load)?, load.op.access()?);
        let address = load.inputs[0].reg()?;
        let mut writers = code.iter().filter(|(_, writer)| writer.outputs.contains(&address));
        let (&((add_block, add_position), add), None) = (writers.next()?, writers.next()) else {
            return None;
        };
        let (Op::Int(IntOp::Add, _), [from, Operand::Int(stride)]) = (&add.op, &add.inputs[..])
        else {
            return None;
        };
        let size = access.ty.bytes() as i64 * load.outputs.len() as i64;
        let steady = add_block == latch && from.reg() == Some(address);
        let near = (1..=SECTOR_BYTES).contains(stride) && stride % size == 0;
        let follows_add = block == latch && position > add_position;
        let low = access.offset + if follows_add { *stride } else { 0 };
        let walk = Walk { slice, base: address, size, low, high: low + size, starts_inside: false };
        (steady && near).then(|| Load {
            block,
            position,
            instruction: load.clone(),
            stride: *stride,
            walk,
        })
    };
    code.iter().filter_map(walking).collect()
}

fn live_at_exits(function: &Function, chain: &[BlockId]) -> BTreeSet<Reg> {
    let live = Live::of(function);
    let targets = chain.iter().flat_map(|&id| function.blocks[id].end.targets());
    let exits = targets.filter(|target| !chain.contains(target));
    exits.flat_map(|&exit| live.at(function, exit, InstId::FIRST)).collect()
}

/// The loop itself stays, to finish what is too near the end of a slice.
fn unroll(function: &mut Function, chain: &[BlockId], walking: &[Load], steps: i64) {
    let (header, start) = (chain[0], function.blocks.next_key());
    let results = live_at_exits(function, chain);
    let outside = function.blocks.iter_mut_enumerated().filter(|(id, _)| !chain.contains(id));
    for (_, block) in outside {
        block.end.redirect(header, start);
    }
    let mut guard = Writer { function, code: Vec::new() };
    let whole =
        |load: &Load| Walk { high: load.walk.high + (steps - 1) * load.stride, ..load.walk };
    let tests = walking.iter().flat_map(|load| guard.tests(&whole(load))).collect();
    guard.finish(tests, header);

    let (mut loads, mut copies) = (Vec::new(), Vec::new());
    for (step, &id) in (0..steps).flat_map(|step| chain.iter().map(move |id| (step, id))) {
        let mut block = function.blocks[id].clone();
        for load in walking.iter().rev().filter(|load| load.block == id) {
            let (mut early, mut moves) = (load.instruction.clone(), Vec::new());
            if let Some(access) = early.op.access_mut() {
                access.offset = load.walk.low + step * load.stride;
            }
            for output in &mut early.outputs {
                let ty = function.registers[*output];
                let used = std::mem::replace(output, function.add_register(ty));
                moves.push(Instruction::mov(ty, used, *output).at(early.loc));
            }
            loads.push(early);
            block.replace(load.position, moves);
        }
        copies.push(block);
    }
    let mut unrolled = Steps::new(function, loads, results);
    for (block, &next) in copies.into_iter().zip(chain.iter().cycle().skip(1)) {
        unrolled.add(block, next);
    }
    unrolled.finish(start);
}
