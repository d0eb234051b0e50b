//! Speeds up a loop that walks a `&[T]` and has a check that must stay, such as a gather's.
//!
//! The driver's compiler unrolls no loop with two exits, and moves no load above a bounds check.
//! So each step waits for its own load, and the line that it came from may have left the cache by
//! the next. Here the loads of several steps come first, if they all lie inside the slice. Then
//! copies of the loop's body follow, with all their checks, as `predicated` writes them.

use std::collections::BTreeSet;

use super::predicated::{self, Steps};
use crate::Slot;
use crate::analysis::graph::Graph;
use crate::analysis::liveness::Live;
use crate::analysis::loops::{Loop, Loops};
use crate::analysis::pointers::{Origin, Pointers, Spaces};
use crate::ir::{
    Access, Block, BlockId, Comparison, End, Function, InstId, Instruction, IntOp, Op, Operand,
    Reg, Space, Type,
};

const MAX_STEPS: u64 = 8;
/// What the loads ahead may hold in registers.
const MAX_BYTES: u64 = 64;
const MAX_INSTRUCTIONS: usize = 48;
/// Each multiplies its loop's code, and the time to build it.
const MAX_LOOPS: usize = 16;
/// A cache sector. With a longer stride, no step gains from another's load.
const MAX_STRIDE: i64 = 32;

/// A load whose address grows by `stride` at each step.
struct Walk {
    at: (BlockId, InstId),
    load: Instruction,
    /// From the address register at the start of a step.
    offset: i64,
    stride: i64,
    bytes: u64,
    slice: Slot,
}

pub fn run(function: &mut Function, spaces: &Spaces) {
    let Some(Loops { by_header, .. }) = Loops::of(&Graph::of(function)) else { return };
    let pointers = Pointers::of(function, spaces);
    let mut unrolled = 0;
    for (&header, own) in &by_header {
        let Some(chain) = predicated::chain(function, header, own) else { continue };
        let walks = walks(function, &pointers, own);
        let bytes: u64 = walks.iter().map(|walk| walk.bytes).sum();
        if let Some(steps @ 2..) = MAX_BYTES.checked_div(bytes).filter(|_| unrolled < MAX_LOOPS) {
            unrolled += 1;
            unroll(function, &chain, &walks, steps.min(MAX_STEPS) as i64);
        }
    }
}

fn walks(function: &Function, pointers: &Pointers, own: &Loop) -> Vec<Walk> {
    let code: Vec<_> = (own.body.iter())
        .flat_map(|&id| {
            function.blocks[id].instructions().map(move |(index, it)| ((id, index), it))
        })
        .collect();
    let targets = own.body.iter().flat_map(|&id| function.blocks[id].end.targets());
    let exits = targets.filter(|target| !own.body.contains(target)).count();
    let [latch] = own.latches[..] else { return Vec::new() };
    // The checked copy of a versioned loop is marked so.
    let stays_rolled = code.iter().any(|(_, instruction)| instruction.op == Op::NoUnroll);
    if exits < 2 || code.len() > MAX_INSTRUCTIONS || stays_rolled {
        return Vec::new();
    }
    let walk = |&(at, load): &((BlockId, InstId), &Instruction)| {
        let Op::Load(access @ Access { read_only: true, .. }) = load.op else { return None };
        let Origin::Buffer(slot) = pointers.get(&load.inputs[0])?.origin else { return None };
        let slice = Some(function.kernel.as_ref()?.slots[slot]).filter(Slot::is_read_only)?;
        let address = load.inputs[0].reg()?;
        let mut writers = code.iter().filter(|(_, writer)| writer.outputs.contains(&address));
        let (&(added_at, add), None) = (writers.next()?, writers.next()) else { return None };
        let (Op::Int(IntOp::Add, _), [from, Operand::Int(stride)]) = (&add.op, &add.inputs[..])
        else {
            return None;
        };
        let bytes = access.ty.bytes() * load.outputs.len() as u64;
        let steady = added_at.0 == latch && from.reg() == Some(address);
        let near = (1..=MAX_STRIDE).contains(stride) && (*stride as u64).is_multiple_of(bytes);
        let offset = access.offset + if at.0 == latch && at > added_at { *stride } else { 0 };
        (steady && near).then(|| Walk {
            at,
            load: load.clone(),
            offset,
            stride: *stride,
            bytes,
            slice,
        })
    };
    code.iter().filter_map(walk).collect()
}

/// The test that the loads of so many steps are aligned, and inside their slices.
fn guard(function: &mut Function, walks: &[Walk], steps: i64) -> (Vec<Instruction>, Reg) {
    let (block, mut code) = (Operand::Var(function.params[0]), Vec::new());
    let mut emit = |op, ty, inputs: &[Operand]| {
        let output = function.add_register(ty);
        code.push(Instruction::new(op, [output], inputs));
        Operand::Reg(output)
    };
    let (int, wide, both) =
        (|op| Op::Int(op, Type::U64), Type::B64, Op::Int(IntOp::And, Type::Pred));
    let mut all = emit(Op::Mov(Type::Pred), Type::Pred, &[Operand::Int(-1)]);
    for Walk { load, offset, stride, bytes, slice, .. } in walks {
        let [start, len] = [0, 8].map(|word| {
            let access = Access::plain(Space::Param, wide, i64::from(slice.offset) + word);
            emit(Op::Load(access), wide, std::slice::from_ref(&block))
        });
        let reach = Operand::Int((steps - 1) * stride + *bytes as i64 - 1);
        let size = emit(int(IntOp::MulLo), wide, &[len, Operand::Int(slice.size.into())]);
        let size = emit(int(IntOp::Max), wide, &[size, reach.clone()]);
        let room = emit(int(IntOp::Sub), wide, &[size, reach]);
        let first = emit(int(IntOp::Add), wide, &[load.inputs[0].clone(), Operand::Int(*offset)]);
        let distance = emit(int(IntOp::Sub), wide, &[first.clone(), start]);
        let inside = emit(Op::Compare(Comparison::Lt, Type::U64), Type::Pred, &[distance, room]);
        let odd = emit(Op::Int(IntOp::And, wide), wide, &[first, Operand::Int(*bytes as i64 - 1)]);
        let aligned = emit(Op::Compare(Comparison::Eq, wide), Type::Pred, &[odd, Operand::Int(0)]);
        let safe = emit(both.clone(), Type::Pred, &[inside, aligned]);
        all = emit(both.clone(), Type::Pred, &[all, safe]);
    }
    (code, all.reg().expect("`emit` gives registers"))
}

fn live_at_exits(function: &Function, chain: &[BlockId]) -> BTreeSet<Reg> {
    let live = Live::of(function);
    let targets = chain.iter().flat_map(|&id| function.blocks[id].end.targets());
    let exits = targets.filter(|target| !chain.contains(target));
    exits.flat_map(|&exit| live.at(function, exit, InstId::from(0))).collect()
}

/// The loop itself stays, to finish what is too near the end of a slice.
fn unroll(function: &mut Function, chain: &[BlockId], walks: &[Walk], steps: i64) {
    let (header, start) = (chain[0], function.blocks.next_key());
    let results = live_at_exits(function, chain);
    let outside = function.blocks.iter_mut_enumerated().filter(|(id, _)| !chain.contains(id));
    for target in outside.flat_map(|(_, block)| block.end.targets_mut()) {
        *target = if *target == header { start } else { *target };
    }
    let (body, safe) = guard(function, walks, steps);
    function.blocks.push(Block { body, end: End::Branch(safe, [start + 1, header]) });

    let (mut loads, mut copies) = (Vec::new(), Vec::new());
    for (step, &id) in (0..steps).flat_map(|step| chain.iter().map(move |id| (step, id))) {
        let mut block = function.blocks[id].clone();
        for walk in walks.iter().rev().filter(|walk| walk.at.0 == id) {
            let (mut early, mut moves) = (walk.load.clone(), Vec::new());
            if let Some(access) = early.op.access_mut() {
                access.offset = walk.offset + step * walk.stride;
            }
            for output in &mut early.outputs {
                let ty = function.registers[*output];
                let used = std::mem::replace(output, function.add_register(ty));
                moves.push(Instruction::mov(ty, used, *output).at(early.loc));
            }
            loads.push(early);
            block.replace(walk.at.1, moves);
        }
        copies.push(block);
    }
    let mut unrolled = Steps::new(function, loads, results);
    for (block, &next) in copies.into_iter().zip(chain.iter().cycle().skip(1)) {
        unrolled.add(block, next);
    }
    unrolled.finish(start);
}
