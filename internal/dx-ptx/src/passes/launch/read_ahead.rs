//! Overlaps the loads of an unrolled loop that has a check that must stay, such as a gather's.
//!
//! The driver's compiler moves no load above a bounds check, so each copy of the body would wait for
//! its own. Such a loop gets a second version, in which an iteration has three parts:
//!
//! 1. One test of the checks that depend on no load, and that the next loads are inside their slices.
//! 2. The loads from a `&[T]` whose addresses depend on no other, and one test of the checks that
//!    they decide.
//! 3. The body, without those checks.
//!
//! The first two change nothing, so a thread that fails either runs the iteration in the original
//! loop. A panic therefore has its own line, and the stores before it still happen.

use std::collections::{BTreeMap, BTreeSet};

use crate::Slot;
use crate::analysis::graph::Graph;
use crate::analysis::loops::{Loop, Loops};
use crate::analysis::pointers::{Origin, Pointers, Spaces};
use crate::ir::{
    Access, Block, BlockId, Comparison, End, Function, Instruction, IntOp, Op, Operand, Reg, Space,
    Type,
};

const MAX_INSTRUCTIONS: usize = 320;
/// Each doubles its loop's code, and the time to build it.
const MAX_LOOPS: usize = 16;

pub fn run(function: &mut Function, spaces: &Spaces) {
    let Some(Loops { by_header, .. }) = Loops::of(&Graph::of(function)) else { return };
    let pointers = Pointers::of(function, spaces);
    let chains = by_header.iter().filter_map(|(&header, own)| chain(function, header, own));
    let mut changed = 0;
    for chain in Vec::from_iter(chains) {
        let registers = function.registers.len();
        let ahead = Ahead::of(function, &pointers, &chain);
        if ahead.overlaps && changed < MAX_LOOPS {
            ahead.add_version(function, &chain);
            changed += 1;
        } else {
            function.registers.truncate(registers);
        }
    }
    function.simplify_cfg();
}

/// A loop's blocks in the order they run, if its only branches are those that leave it.
fn chain(function: &Function, header: BlockId, own: &Loop) -> Option<Vec<BlockId>> {
    let mut chain = vec![header];
    for _ in 0..own.body.len() {
        let end = &function.blocks[*chain.last()?].end;
        let mut inside = end.targets().iter().filter(|target| own.body.contains(target));
        let (End::Jump(_) | End::Branch(..), Some(&next), None) =
            (end, inside.next(), inside.next())
        else {
            return None;
        };
        chain.push(next);
    }
    // `NoUnroll` marks a loop that seldom runs long, such as the checked copy of a versioned one.
    let is_plain = |Instruction { op, outputs, .. }: &Instruction| {
        (op.is_pure() || op.access().is_some())
            && !op.uses_carry()
            && outputs.iter().all(|&reg| function.is_selectable(reg))
    };
    let code = || own.body.iter().flat_map(|&id| &function.blocks[id].body);
    let is_one_round = chain.pop() == Some(header) && !chain[1..].contains(&header);
    (is_one_round && code().count() <= MAX_INSTRUCTIONS && code().all(is_plain)).then_some(chain)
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
}

/// An exit that is decided before the body.
struct Exit {
    on: Reg,
    /// The value of `on` with which the loop goes on.
    passing: bool,
    known: Known,
}

/// The loads of one size from one slice, at constant offsets from one register.
struct Walk {
    slice: Slot,
    /// The offsets of the first byte, and of the one after the last.
    low: i64,
    high: i64,
    /// Whether the load at `low` is sure to happen once the first test has passed.
    starts_inside: bool,
    /// Whether all the loads are, so that the walk needs no test.
    is_inside: bool,
}

/// The first two parts of an iteration.
#[derive(Default)]
struct Ahead {
    code: Vec<Early>,
    /// By the register and the size of the loads.
    walks: BTreeMap<(Reg, i64), Walk>,
    /// By the block that ends in it.
    exits: BTreeMap<BlockId, Exit>,
    /// Whether two loads come together that an exit kept apart.
    overlaps: bool,
}

impl Ahead {
    fn of(function: &mut Function, pointers: &Pointers, chain: &[BlockId]) -> Self {
        let mut ahead = Self::default();
        // The new register for each one that the body has written so far.
        let mut current: BTreeMap<Reg, (Reg, Known)> = BTreeMap::new();
        // The new registers that are another plus a constant.
        let mut sums: BTreeMap<Reg, (Reg, i64)> = BTreeMap::new();
        // When the latest of the exits so far is decided.
        let (mut positions, mut exits_known) = (0.., Known::AtOnce);
        let (mut has_loaded, mut follows_load_and_exit) = (false, false);
        for (&id, &next) in chain.iter().zip(chain.iter().cycle().skip(1)) {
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
                if let (Some(slice), Some(address), Known::AtOnce) = (slice, address, known)
                    && ahead.add_to_walk(slice, address, &instruction, exits_known != Known::AtOnce)
                {
                    known = Known::AfterLoads;
                    ahead.overlaps |= follows_load_and_exit;
                    has_loaded = true;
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
                    ahead.code.push(Early { instruction, position, known });
                }
            }
            if let End::Branch(on, [yes, _]) = end {
                let (on, known) = current.get(&on).copied().unwrap_or((on, Known::AtOnce));
                // A condition may be undefined where an earlier exit is taken, so it is never tested
                // before that one. The last test is the loop's own, and passes over nothing.
                exits_known = exits_known.max(known);
                if exits_known != Known::Never && next != chain[0] {
                    ahead.exits.insert(id, Exit { on, passing: yes == next, known: exits_known });
                }
                follows_load_and_exit = has_loaded;
            }
        }
        ahead.overlaps &= !ahead.exits.is_empty();
        ahead.drop_unneeded();
        ahead
    }

    /// Adds a load from `base + offset` to its walk, unless the walk's test would not cover it.
    /// `has_exited` says that it follows an exit which the first test does not decide.
    fn add_to_walk(
        &mut self,
        slice: Slot,
        (base, offset): (Reg, i64),
        load: &Instruction,
        has_exited: bool,
    ) -> bool {
        let Op::Load(access) = load.op else { return false };
        let size = access.ty.bytes() as i64 * load.outputs.len() as i64;
        let (low, high) = (offset + access.offset, offset + access.offset + size);
        let new = Walk { slice, low, high, starts_inside: !has_exited, is_inside: true };
        let walk = self.walks.entry((base, size)).or_insert(new);
        if walk.slice.offset != slice.offset || (low - walk.low) % size != 0 {
            return false;
        }
        walk.starts_inside &= low >= walk.low || !has_exited;
        walk.is_inside &= !has_exited;
        (walk.low, walk.high) = (walk.low.min(low), walk.high.max(high));
        true
    }

    /// Leaves in the body whatever neither the loads nor the exits need.
    fn drop_unneeded(&mut self) {
        let mut needed = BTreeSet::from_iter(self.exits.values().map(|exit| exit.on));
        self.code.reverse();
        self.code.retain(|Early { instruction, .. }| {
            let is_load = !is_harmless(instruction);
            let is_needed = is_load || instruction.outputs.iter().any(|it| needed.contains(it));
            if is_needed {
                needed.extend(instruction.reads());
            }
            is_needed
        });
        self.code.reverse();
    }

    fn add_version(self, function: &mut Function, chain: &[BlockId]) {
        let (header, start) = (chain[0], function.blocks.next_key());
        let outside = function.blocks.iter_mut_enumerated().filter(|(id, _)| !chain.contains(id));
        for target in outside.flat_map(|(_, block)| block.end.targets_mut()) {
            *target = if *target == header { start } else { *target };
        }
        for known in [Known::AtOnce, Known::AfterLoads] {
            let part = self.code.iter().filter(|early| early.known == known);
            let code = Vec::from_iter(part.map(|early| early.instruction.clone()));
            let mut writer = Writer { function, code };
            // The loads need nothing else of their part, and a stable sort puts them first.
            writer.code.sort_by_key(is_harmless);
            let exits = self.exits.values().filter(|exit| exit.known == known);
            let mut tests = Vec::from_iter(exits.map(|exit| writer.passes(exit)));
            if known == Known::AtOnce {
                tests.extend(self.walks.iter().flat_map(|(&key, walk)| writer.tests(key, walk)));
            }
            writer.finish(tests, header);
        }
        self.add_body(function, chain, start);
    }

    /// Adds a copy of the chain that takes what is known from the new registers.
    fn add_body(&self, function: &mut Function, chain: &[BlockId], start: BlockId) {
        let mut early = self.code.iter().peekable();
        let mut positions = 0..;
        for &id in chain {
            let Block { body: original, mut end } = function.blocks[id].clone();
            let mut body = Vec::new();
            for (instruction, position) in original.into_iter().zip(&mut positions) {
                let Some(done) = early.next_if(|early| early.position == position) else {
                    body.push(instruction);
                    continue;
                };
                for (&old, &new) in instruction.outputs.iter().zip(&done.instruction.outputs) {
                    body.push(
                        Instruction::mov(function.registers[old], old, new).at(instruction.loc),
                    );
                }
            }
            let next = function.blocks.next_key() + 1;
            for target in end.targets_mut().iter_mut().filter(|target| chain.contains(target)) {
                *target = if *target == chain[0] { start } else { next };
            }
            let end = if self.exits.contains_key(&id) { End::Jump(next) } else { end };
            function.blocks.push(Block { body, end });
        }
    }
}

/// The `&[T]` that the instruction loads from, if it does.
fn slice_of(function: &Function, pointers: &Pointers, load: &Instruction) -> Option<Slot> {
    let Op::Load(Access { read_only: true, .. }) = load.op else { return None };
    let Origin::Buffer(slot) = pointers.get(&load.inputs[0])?.origin else { return None };
    Some(function.kernel.as_ref()?.slots[slot]).filter(Slot::is_read_only)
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

/// Writes a block that ends in a test.
struct Writer<'a> {
    function: &'a mut Function,
    code: Vec<Instruction>,
}

impl Writer<'_> {
    fn emit(&mut self, op: Op, ty: Type, inputs: &[Operand]) -> Operand {
        let output = self.function.add_register(ty);
        self.code.push(Instruction::new(op, [output], inputs));
        output.into()
    }

    fn wide(&mut self, op: IntOp, a: impl Into<Operand>, b: Operand) -> Operand {
        let ty = if op == IntOp::And { Type::B64 } else { Type::U64 };
        self.emit(Op::Int(op, ty), ty, &[a.into(), b])
    }

    fn passes(&mut self, exit: &Exit) -> Operand {
        let op = if exit.passing { Op::Mov(Type::Pred) } else { Op::Int(IntOp::Not, Type::Pred) };
        self.emit(op, Type::Pred, &[exit.on.into()])
    }

    /// The predicates that say that a walk's loads are aligned, and inside their slice.
    fn tests(&mut self, (base, size): (Reg, i64), walk: &Walk) -> Vec<Operand> {
        let &Walk { slice, low, high, starts_inside, is_inside } = walk;
        if is_inside {
            return Vec::new();
        }
        let parameters = Operand::Var(self.function.params[0]);
        let [start, len] = [0, 8].map(|word| {
            let access = Access::plain(Space::Param, Type::B64, i64::from(slice.offset) + word);
            self.emit(Op::Load(access), Type::B64, std::slice::from_ref(&parameters))
        });
        // The walk is inside if its first byte is among the first `room` of the slice.
        let reach = Operand::Int(high - low - 1);
        let bytes = self.wide(IntOp::MulLo, len, Operand::Int(slice.size.into()));
        let bytes = self.wide(IntOp::Max, bytes, reach.clone());
        let room = self.wide(IntOp::Sub, bytes, reach);
        let first = self.wide(IntOp::Add, base, Operand::Int(low));
        let below = Op::Compare(Comparison::Lt, Type::U64);
        if starts_inside {
            let limit = self.wide(IntOp::Add, start, room);
            return vec![self.emit(below, Type::Pred, &[first, limit])];
        }
        let distance = self.wide(IntOp::Sub, first.clone(), start);
        let odd = self.wide(IntOp::And, first, Operand::Int(size - 1));
        vec![
            self.emit(below, Type::Pred, &[distance, room]),
            self.emit(Op::Compare(Comparison::Eq, Type::B64), Type::Pred, &[odd, Operand::Int(0)]),
        ]
    }

    /// The block goes on to the next if all the tests hold, and to `original` if not.
    fn finish(mut self, tests: Vec<Operand>, original: BlockId) {
        let mut all = self.emit(Op::Mov(Type::Pred), Type::Pred, &[Operand::Int(-1)]);
        for test in tests {
            all = self.emit(Op::Int(IntOp::And, Type::Pred), Type::Pred, &[all, test]);
        }
        let (all, next) =
            (all.reg().expect("`emit` gives registers"), self.function.blocks.next_key() + 1);
        self.function
            .blocks
            .push(Block { body: self.code, end: End::Branch(all, [next, original]) });
    }
}
