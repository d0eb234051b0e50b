//! Finds the instructions and the exits of an iteration that can be run ahead of its body.

use std::collections::{BTreeMap, BTreeSet};

use crate::Slot;
use crate::analysis::pointers::Pointers;
use crate::ir::{BlockId, End, Function, Instruction, IntOp, Op, Operand, Reg, Renaming, Type};
use crate::passes::launch::straight_loop::{Link, Walk, Writer, slice_of};

/// The most bytes that are loaded at the start of the body, and held in registers from there.
const MAX_HOISTED_BYTES: u64 = 48;

/// What is known of a register's value before the body runs.
#[derive(Clone, Copy, PartialEq, PartialOrd, Eq, Ord)]
pub enum Known {
    /// It depends on no load of this iteration.
    AtOnce,
    /// It depends only on the loads that come first.
    AfterLoads,
    /// It is a load that is sure to happen once both tests have passed.
    AfterChecks,
    /// Only the body can compute it.
    Never,
}

/// An instruction that can run before the body. It writes new registers.
pub struct Early {
    pub instruction: Instruction,
    /// Its position among the instructions of the chain's links. One from an arm has none, and
    /// stays there too.
    pub position: Option<usize>,
    pub known: Known,
    load: Option<Load>,
    /// Whether it is a load that follows a branch, and could be [`Known::AfterChecks`].
    gains_from_hoisting: bool,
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

/// A predicate, and one of its two values.
#[derive(Clone, Copy)]
struct Outcome {
    on: Reg,
    value: bool,
    known: Known,
}

/// An exit that is decided before the body.
pub struct Exit {
    /// Any one of these keeps a thread from taking it: its own test passes, or a branch on the way
    /// to it goes elsewhere.
    avoided_by: Vec<Outcome>,
    /// The target that is inside the loop.
    pub stays_at: BlockId,
    pub known: Known,
}

impl Exit {
    pub fn passes(&self, writer: &mut Writer<'_>) -> Operand {
        let mut any = None;
        for &Outcome { on, value, .. } in &self.avoided_by {
            let op = if value { Op::Mov(Type::Pred) } else { Op::Int(IntOp::Not, Type::Pred) };
            let holds = writer.emit(op, Type::Pred, &[on.into()]);
            any = Some(match any {
                Some(any) => writer.emit(Op::Int(IntOp::Or, Type::Pred), Type::Pred, &[any, holds]),
                None => holds,
            });
        }
        any.expect("an exit has its own test")
    }
}

/// The first two parts of an iteration.
#[derive(Default)]
pub struct Ahead {
    pub code: Vec<Early>,
    /// The walks with a load that the loop might not reach, whose bounds must be tested first.
    pub walks: Vec<Walk>,
    /// Each exit, by the number of its link and by the block that it ends, which may be an arm.
    pub exits: BTreeMap<(usize, BlockId), Exit>,
}

impl Ahead {
    /// `None` unless a load that a check needs would move above an earlier such check.
    pub fn of(function: &mut Function, pointers: &Pointers, chain: &[Link]) -> Option<Self> {
        let mut scan = Scan {
            function,
            pointers,
            chain,
            ahead: Self::default(),
            sums: BTreeMap::new(),
            exits_known: Known::AtOnce,
            room: None,
        };
        let (mut renamed, mut positions) = (Renamed::default(), 0..);
        for (number, link) in chain.iter().enumerate() {
            let body = scan.function.blocks[link.block].body.clone();
            for (instruction, position) in body.into_iter().zip(&mut positions) {
                scan.add_instruction(instruction, position, &mut renamed);
            }
            if link.arms.is_empty() {
                scan.add_exit_of_link(number, &renamed);
            } else {
                scan.add_arms(number, &mut renamed);
            }
        }
        let mut ahead = scan.ahead;
        ahead.drop_unneeded();
        ahead.walks = walks(ahead.code.iter().filter_map(|early| early.load))?;
        (!ahead.walks.is_empty()).then_some(ahead)
    }

    /// Leaves in the body whatever the exits do not need.
    fn drop_unneeded(&mut self) {
        let outcomes = self.exits.values().flat_map(|exit| &exit.avoided_by);
        let mut needed = BTreeSet::from_iter(outcomes.map(|outcome| outcome.on));
        self.code.reverse();
        self.code.retain_mut(|early| {
            let is_needed = early.instruction.outputs.iter().any(|output| needed.contains(output));
            if !is_needed && early.gains_from_hoisting {
                (early.known, early.load) = (Known::AfterChecks, None);
            }
            if is_needed || early.gains_from_hoisting {
                needed.extend(early.instruction.reads());
            }
            is_needed || early.gains_from_hoisting
        });
        self.code.reverse();
    }
}

/// The registers that the body has written so far, and when the value of each is known.
#[derive(Clone, Default)]
struct Renamed {
    registers: Renaming,
    known: BTreeMap<Reg, Known>,
}

impl Renamed {
    fn known(&self, old: Reg) -> Known {
        self.known.get(&old).copied().unwrap_or(Known::AtOnce)
    }

    fn inputs_known(&self, instruction: &Instruction) -> Known {
        instruction.reads().map(|input| self.known(input)).fold(Known::AtOnce, Known::max)
    }

    /// Renames an instruction whose results are `known` then.
    fn apply(&mut self, function: &mut Function, instruction: &mut Instruction, known: Known) {
        self.known.extend(instruction.outputs.iter().map(|&output| (output, known)));
        self.registers.apply(function, instruction);
    }

    fn outcome(&self, on: Reg, value: bool) -> Outcome {
        Outcome { on: self.registers.current(on), value, known: self.known(on) }
    }
}

/// The state of one pass along a chain.
struct Scan<'a> {
    function: &'a mut Function,
    pointers: &'a Pointers,
    chain: &'a [Link],
    ahead: Ahead,
    /// The new registers that are another plus a constant.
    sums: BTreeMap<Reg, (Reg, i64)>,
    /// When the latest of the exits so far is decided.
    exits_known: Known,
    /// How many more bytes may be hoisted. Hoisting gains nothing before the first branch.
    room: Option<u64>,
}

impl Scan<'_> {
    fn add_instruction(
        &mut self,
        mut instruction: Instruction,
        position: usize,
        renamed: &mut Renamed,
    ) {
        let slice = slice_of(self.function, self.pointers, &instruction);
        let mut known = renamed.inputs_known(&instruction);
        let as_sum = |reg: Reg| self.sums.get(&reg).copied().unwrap_or((reg, 0));
        let address = instruction.reads().next().map(|old| as_sum(renamed.registers.current(old)));
        let mut gains_from_hoisting = false;
        if let Some(access) = slice.and(instruction.op.access())
            && known.max(self.exits_known) != Known::Never
            && let bytes = access.ty.bytes().max(4) * instruction.outputs.len() as u64
            && let Some(left) = self.room.and_then(|room| room.checked_sub(bytes))
        {
            (gains_from_hoisting, self.room) = (true, Some(left));
        }
        let mut load = None;
        if let (Some(slice), Some((base, offset)), Known::AtOnce, Op::Load(access)) =
            (slice, address, known, &instruction.op)
        {
            let size = access.ty.bytes() as i64 * instruction.outputs.len() as i64;
            let is_certain = self.exits_known == Known::AtOnce;
            load = Some(Load { slice, base, offset: offset + access.offset, size, is_certain });
            known = Known::AfterLoads;
        } else if !instruction.can_speculate() {
            known = Known::Never;
        }
        renamed.apply(self.function, &mut instruction, known);
        if let Some(((base, offset), term)) = address.zip(constant_added(&instruction)) {
            self.sums.insert(instruction.outputs[0], (base, offset + term));
        }
        if known != Known::Never || gains_from_hoisting {
            // A hoisted load runs ahead of the body, but too late for any test to use it.
            let (position, known) = (Some(position), known.min(Known::AfterChecks));
            self.ahead.code.push(Early { instruction, position, known, load, gains_from_hoisting });
        }
    }

    fn add_exit_of_link(&mut self, number: usize, renamed: &Renamed) {
        let block = self.chain[number].block;
        // No load follows the chain's last test, so deciding that one early gains nothing.
        let Some(next) = self.chain.get(number + 1).map(|link| link.block) else { return };
        let End::Branch(on, [yes, _]) = self.function.blocks[block].end else { return };
        let passes = renamed.outcome(on, yes == next);
        // A condition may be undefined where an earlier exit is taken, so it is not tested before
        // that one. The loop's own test is, to save the loads of a last iteration.
        self.exits_known = self.exits_known.max(passes.known);
        let known = if next == self.chain[0].block { passes.known } else { self.exits_known };
        if self.exits_known != Known::Never {
            let exit = Exit { avoided_by: vec![passes], stays_at: next, known };
            self.ahead.exits.insert((number, block), exit);
        }
    }

    fn add_arms(&mut self, number: usize, renamed: &mut Renamed) {
        let Link { block, arms } = &self.chain[number];
        self.room = self.room.or(Some(MAX_HOISTED_BYTES));
        self.add_exits_from(number, *block, renamed, &[]);
        for &arm in arms {
            let own = &self.function.blocks[arm];
            let outputs = own.body.iter().flat_map(|it| &it.outputs);
            renamed.known.extend(outputs.map(|&reg| (reg, Known::Never)));
            let leaves = own.end.targets().iter().any(|&target| !self.rejoins(number, target));
            if leaves && !self.ahead.exits.contains_key(&(number, arm)) {
                self.exits_known = Known::Never;
            }
        }
    }

    /// Adds the exit that ends `block`, and those of the arms that only it leads to. A thread gets
    /// to `block` unless one of `avoided_by` holds.
    fn add_exits_from(
        &mut self,
        number: usize,
        block: BlockId,
        renamed: &Renamed,
        avoided_by: &[Outcome],
    ) {
        let End::Branch(on, [yes, no]) = self.function.blocks[block].end else { return };
        for (target, other) in [(yes, no), (no, yes)] {
            let avoided_by = [avoided_by, &[renamed.outcome(on, target != yes)]].concat();
            let known = avoided_by.iter().map(|it| it.known).fold(self.exits_known, Known::max);
            if known == Known::Never {
                return;
            }
            if !self.rejoins(number, target) {
                self.exits_known = known;
                self.ahead
                    .exits
                    .insert((number, block), Exit { avoided_by, stays_at: other, known });
            } else if self.is_plain_arm(number, target) {
                let mut renamed = renamed.clone();
                self.speculate(target, &mut renamed);
                self.add_exits_from(number, target, &renamed, &avoided_by);
            }
        }
    }

    /// Copies what an arm computes without a load of its own.
    fn speculate(&mut self, arm: BlockId, renamed: &mut Renamed) {
        for mut instruction in self.function.blocks[arm].body.clone() {
            let inputs_known = renamed.inputs_known(&instruction);
            let known = if instruction.can_speculate() { inputs_known } else { Known::Never };
            renamed.apply(self.function, &mut instruction, known);
            if known != Known::Never {
                let (position, load) = (None, None);
                self.ahead.code.push(Early {
                    instruction,
                    position,
                    known,
                    load,
                    gains_from_hoisting: false,
                });
            }
        }
    }

    /// Whether a thread that goes to `target` from this link or its arms is still in the loop.
    fn rejoins(&self, number: usize, target: BlockId) -> bool {
        self.chain[number].arms.contains(&target) || target == self.chain[number + 1].block
    }

    /// Whether the block is an arm of this link that has one way in, and is not cold.
    fn is_plain_arm(&self, number: usize, arm: BlockId) -> bool {
        let Link { block, arms } = &self.chain[number];
        let targets =
            arms.iter().chain([block]).flat_map(|&id| self.function.blocks[id].end.targets());
        arms.contains(&arm)
            && targets.filter(|&&target| target == arm).count() == 1
            && self.function.blocks[arm].body.iter().all(|it| it.op != Op::Cold)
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
