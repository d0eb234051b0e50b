//! Overlaps the loads of an unrolled loop that has a check that must stay, such as a gather's.
//!
//! The driver's compiler moves no load above a bounds check, so each copy of the body would wait
//! for its own. Such a loop gets a second version, in which an iteration has three parts:
//!
//! 1. One test of the checks that depend on no load, and that the next loads are inside their
//!    slices.
//! 2. The loads from a `&[T]` that the other checks need, and one test of those checks.
//! 3. The body, without those checks.
//!
//! The first two change nothing, so a thread that fails either runs the iteration in the original
//! loop. A panic therefore has its own line, and the stores before it still happen.
//!
//! A loop that walks its slices in short steps gets a third version, which does two iterations at
//! once. Otherwise the rest of a cache sector may be gone by the time that it is needed.

use std::collections::{BTreeMap, BTreeSet};

use super::straight_loop::{SECTOR_BYTES, Walk, Writer, chain, slice_of};
use crate::Slot;
use crate::analysis::graph::Graph;
use crate::analysis::loops::Loops;
use crate::analysis::pointers::{Pointers, Spaces};
use crate::ir::{Block, BlockId, End, Function, Instruction, IntOp, Op, Operand, Reg, Space, Type};

const MAX_INSTRUCTIONS: usize = 320;
/// The size of the largest loop that gets a version for two iterations.
const MAX_DOUBLED_INSTRUCTIONS: usize = 96;
/// The most loops that get new versions. Each multiplies its code, and the time to build it.
const MAX_LOOPS: usize = 16;

pub fn run(function: &mut Function, spaces: &Spaces) {
    let Some(Loops { by_header, .. }) = Loops::of(&Graph::of(function)) else { return };
    let pointers = Pointers::of(function, spaces);
    let chains = by_header.iter().filter_map(|(&header, own)| chain(function, header, own));
    let mut changed = 0;
    for chain in Vec::from_iter(chains) {
        let registers = function.registers.len();
        if changed < MAX_LOOPS && add_versions(function, &pointers, &chain) {
            changed += 1;
        } else {
            function.registers.truncate(registers);
        }
    }
    function.simplify_cfg();
}

/// Adds the versions of one loop that pay, and returns whether there are any.
fn add_versions(function: &mut Function, pointers: &Pointers, chain: &[BlockId]) -> bool {
    let size: usize = chain.iter().map(|&id| function.blocks[id].body.len()).sum();
    if size > MAX_INSTRUCTIONS {
        return false;
    }
    let Some(once) = Ahead::of(function, pointers, chain) else { return false };
    let outside = Vec::from_iter(function.blocks.keys().filter(|id| !chain.contains(id)));
    let mut start = once.add_version(function, chain, chain[0]);

    let doubled = chain.repeat(2);
    if size <= MAX_DOUBLED_INSTRUCTIONS
        && let Some(twice) = Ahead::of(function, pointers, &doubled)
        && twice.exits.contains_key(&(chain.len() - 1))
        && twice.walks.len() == once.walks.len()
        && twice.walks.iter().any(|walk| walk.high - walk.low <= SECTOR_BYTES)
    {
        start = twice.add_version(function, &doubled, start);
    }
    for id in outside {
        function.blocks[id].end.redirect(chain[0], start);
    }
    true
}

/// Whether any thread may run the instruction, whatever its inputs are.
fn is_harmless(instruction: &Instruction) -> bool {
    match instruction.op {
        Op::Int(IntOp::Div | IntOp::Rem, _) => false,
        Op::Load(access) => access.space == Space::Param && instruction.inputs[0].var().is_some(),
        ref op => op.is_pure(),
    }
}

/// What is known of a register's value before the body runs.
#[derive(Clone, Copy, PartialEq, PartialOrd, Eq, Ord)]
enum Known {
    /// It depends on no load of this iteration.
    AtOnce,
    /// It depends only on the loads that come first.
    AfterLoads,
    /// Only the body can compute it.
    Never,
}

/// An instruction that can run before the body. It writes new registers.
struct Early {
    instruction: Instruction,
    /// Its position among the instructions of the chain.
    position: usize,
    known: Known,
    load: Option<Load>,
}

/// A load from `base + offset` in a `&[T]`.
#[derive(Clone, Copy)]
struct Load {
    slice: Slot,
    base: Reg,
    offset: i64,
    size: i64,
    /// Whether it is sure to happen once the first test has passed.
    is_certain: bool,
}

/// An exit that is decided before the body.
struct Exit {
    on: Reg,
    /// The value of `on` with which the loop goes on.
    passing: bool,
    known: Known,
}

impl Exit {
    fn passes(&self, writer: &mut Writer<'_>) -> Operand {
        let op = if self.passing { Op::Mov(Type::Pred) } else { Op::Int(IntOp::Not, Type::Pred) };
        writer.emit(op, Type::Pred, &[self.on.into()])
    }
}

/// The first two parts of an iteration.
#[derive(Default)]
struct Ahead {
    code: Vec<Early>,
    /// The walks with a load that the loop might not reach, whose bounds must be tested first.
    walks: Vec<Walk>,
    /// Each exit, by the position in the chain of the block that it ends.
    exits: BTreeMap<usize, Exit>,
}

impl Ahead {
    /// `None` unless a load that a check needs would move above an earlier such check.
    fn of(function: &mut Function, pointers: &Pointers, chain: &[BlockId]) -> Option<Self> {
        let mut ahead = Self::default();
        // The new register for each one that the body has written so far.
        let mut current: BTreeMap<Reg, (Reg, Known)> = BTreeMap::new();
        // The new registers that are another plus a constant.
        let mut sums: BTreeMap<Reg, (Reg, i64)> = BTreeMap::new();
        // When the latest of the exits so far is decided.
        let (mut positions, mut exits_known) = (0.., Known::AtOnce);
        for (number, &id) in chain.iter().enumerate() {
            let Block { body, end } = function.blocks[id].clone();
            for (mut instruction, position) in body.into_iter().zip(&mut positions) {
                let slice = slice_of(function, pointers, &instruction);
                let mut known = Known::AtOnce;
                for input in &mut instruction.inputs {
                    if let Some(&(new, when)) = input.reg().and_then(|reg| current.get(&reg)) {
                        (*input, known) = (new.into(), known.max(when));
                    }
                }
                let as_sum = |reg: Reg| sums.get(&reg).copied().unwrap_or((reg, 0));
                let address = instruction.reads().next().map(as_sum);
                let mut load = None;
                if let (Some(slice), Some((base, offset)), Known::AtOnce, Op::Load(access)) =
                    (slice, address, known, &instruction.op)
                {
                    let size = access.ty.bytes() as i64 * instruction.outputs.len() as i64;
                    let is_certain = exits_known == Known::AtOnce;
                    load = Some(Load {
                        slice,
                        base,
                        offset: offset + access.offset,
                        size,
                        is_certain,
                    });
                    known = Known::AfterLoads;
                } else if !is_harmless(&instruction) {
                    known = Known::Never;
                }
                for output in &mut instruction.outputs {
                    let new = function.add_register(function.registers[*output]);
                    current.insert(std::mem::replace(output, new), (new, known));
                }
                if let Some(((base, offset), term)) = address.zip(constant_added(&instruction)) {
                    sums.insert(instruction.outputs[0], (base, offset + term));
                }
                if known != Known::Never {
                    ahead.code.push(Early { instruction, position, known, load });
                }
            }
            // No load follows the chain's last test, so deciding that one early gains nothing.
            if let (End::Branch(on, [yes, _]), Some(&next)) = (end, chain.get(number + 1)) {
                let (on, known) = current.get(&on).copied().unwrap_or((on, Known::AtOnce));
                // A condition may be undefined where an earlier exit is taken, so it is not tested
                // before that one. The loop's own test is, to save the loads of a last iteration.
                exits_known = exits_known.max(known);
                let known = if next == chain[0] { known } else { exits_known };
                if exits_known != Known::Never {
                    ahead.exits.insert(number, Exit { on, passing: yes == next, known });
                }
            }
        }
        ahead.drop_unneeded();
        ahead.walks = walks(ahead.code.iter().filter_map(|early| early.load))?;
        (!ahead.walks.is_empty()).then_some(ahead)
    }

    /// Leaves in the body whatever the exits do not need.
    fn drop_unneeded(&mut self) {
        let mut needed = BTreeSet::from_iter(self.exits.values().map(|exit| exit.on));
        self.code.reverse();
        self.code.retain(|Early { instruction, .. }| {
            let is_needed = instruction.outputs.iter().any(|output| needed.contains(output));
            if is_needed {
                needed.extend(instruction.reads());
            }
            is_needed
        });
        self.code.reverse();
    }

    /// Returns the start of a new loop, which a thread that fails a test leaves for `fallback`.
    fn add_version(
        &self,
        function: &mut Function,
        chain: &[BlockId],
        fallback: BlockId,
    ) -> BlockId {
        let start = function.blocks.next_key();
        for known in [Known::AtOnce, Known::AfterLoads] {
            let part = self.code.iter().filter(|early| early.known == known);
            let code = Vec::from_iter(part.map(|early| early.instruction.clone()));
            let mut writer = Writer { function, code };
            // The loads need nothing else of their part, and a stable sort puts them first.
            writer.code.sort_by_key(is_harmless);
            let exits = self.exits.values().filter(|exit| exit.known == known);
            let mut tests = Vec::from_iter(exits.map(|exit| exit.passes(&mut writer)));
            if known == Known::AtOnce {
                tests.extend(self.walks.iter().flat_map(|walk| writer.tests(walk)));
            }
            writer.finish(tests, fallback);
        }
        self.add_body(function, chain, start);
        start
    }

    /// Adds a copy of the chain that takes what is known from the new registers.
    fn add_body(&self, function: &mut Function, chain: &[BlockId], start: BlockId) {
        let mut early = self.code.iter().peekable();
        let mut positions = 0..;
        for (number, &id) in chain.iter().enumerate() {
            let Block { body: original, mut end } = function.blocks[id].clone();
            let mut body = Vec::new();
            for (instruction, position) in original.into_iter().zip(&mut positions) {
                let Some(done) = early.next_if(|early| early.position == position) else {
                    body.push(instruction);
                    continue;
                };
                for (&old, &new) in instruction.outputs.iter().zip(&done.instruction.outputs) {
                    let copy = Instruction::mov(function.registers[old], old, new);
                    body.push(copy.at(instruction.loc));
                }
            }
            let next =
                if number + 1 == chain.len() { start } else { function.blocks.next_key() + 1 };
            for target in end.targets_mut().iter_mut().filter(|target| chain.contains(target)) {
                *target = next;
            }
            let end = if self.exits.contains_key(&number) { End::Jump(next) } else { end };
            function.blocks.push(Block { body, end });
        }
    }
}

/// Groups loads by their register and size, and leaves out the groups that are certain. `None` if a
/// walk's test would not cover one of its loads.
fn walks(loads: impl Iterator<Item = Load>) -> Option<Vec<Walk>> {
    let (mut walks, mut uncertain) = (BTreeMap::new(), BTreeSet::new());
    for Load { slice, base, offset, size, is_certain } in loads {
        let (low, high) = (offset, offset + size);
        let new = Walk { slice, base, size, low, high, starts_inside: is_certain };
        let walk = walks.entry((base, size)).or_insert(new);
        if walk.slice.offset != slice.offset || (low - walk.low) % size != 0 {
            return None;
        }
        walk.starts_inside &= low >= walk.low || is_certain;
        (walk.low, walk.high) = (walk.low.min(low), walk.high.max(high));
        if !is_certain {
            uncertain.insert((base, size));
        }
    }
    Some(uncertain.iter().map(|key| walks[key]).collect())
}

/// What the instruction adds to a 64-bit register, if that is a small constant.
fn constant_added(instruction: &Instruction) -> Option<i64> {
    match (&instruction.op, &instruction.inputs[..]) {
        (Op::Mov(ty), [Operand::Reg(_)]) if ty.bits() == 64 => Some(0),
        (Op::Int(IntOp::Add, ty), &[Operand::Reg(_), Operand::Int(term)]) if ty.bits() == 64 => {
            i32::try_from(term).ok().map(i64::from)
        }
        _ => None,
    }
}
