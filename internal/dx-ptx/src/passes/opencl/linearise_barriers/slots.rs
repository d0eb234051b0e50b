//! Register coalescing by greedy colouring: values that wait for different segments share
//! registers.
//!
//! A thread waits for one segment at a time, but a driver cannot tell. It would keep the values
//! that each segment needs alive at once, such as a tile of sums before a barrier, after it, and
//! after their loop. So between segments they are kept in *slots*, which all segments share.

use std::collections::{BTreeMap, BTreeSet};

use super::segments::Segments;
use crate::analysis::pointers::{Pointers, Spaces};
use crate::ir::{Function, Instruction, Op, Operand, Reg, Type};

/// A slot hides from a driver that a value is uniform or small, which pays only if it saves this
/// many registers.
const MIN_SAVING: usize = 16;

#[derive(Default)]
pub struct Slots {
    /// For each segment, the register that each slot holds while a thread waits for it.
    held: Vec<BTreeMap<Reg, Reg>>,
    slots: Vec<(Reg, Type)>,
}

impl Slots {
    /// `live_in` has the registers that each segment needs.
    pub fn assign(
        function: &mut Function,
        segments: &Segments,
        spaces: &Spaces,
        live_in: &[BTreeSet<Reg>],
    ) -> Self {
        let mut candidates = shareable(function, segments, spaces);
        candidates.retain(|reg| live_in.iter().any(|live| live.contains(reg)));
        let (mut held, mut types) = (vec![BTreeMap::new(); live_in.len()], Vec::new());
        for &reg in &candidates {
            let ty = function.registers[reg];
            let needing = Vec::from_iter((0..live_in.len()).filter(|&n| live_in[n].contains(&reg)));
            let is_free = |slot: &usize| {
                types[*slot] == ty && needing.iter().all(|&n| !held[n].contains_key(slot))
            };
            let slot = (0..types.len()).find(is_free).unwrap_or(types.len());
            if slot == types.len() {
                types.push(ty);
            }
            for n in needing {
                held[n].insert(slot, reg);
            }
        }
        if candidates.len() < types.len() + MIN_SAVING {
            return Self::default();
        }
        let slots = Vec::from_iter(types.into_iter().map(|ty| (function.add_register(ty), ty)));
        let by_register = |held: BTreeMap<usize, Reg>| {
            held.into_iter().map(|(n, reg)| (slots[n].0, reg)).collect()
        };
        Self { held: held.into_iter().map(by_register).collect(), slots }
    }

    pub fn holds(&self, reg: Reg) -> bool {
        self.held.iter().flat_map(BTreeMap::values).any(|&held| held == reg)
    }

    /// The code on a way to the segment `to`, or with `None` to the thread's end. It writes every
    /// slot, so that none keeps an old value alive.
    pub fn save(&self, to: Option<usize>) -> Vec<Instruction> {
        let save = |&(slot, ty): &(Reg, Type)| {
            let held = to.and_then(|to| self.held[to].get(&slot));
            Instruction::mov(ty, slot, held.map_or(Operand::Int(0), |&reg| reg.into()))
        };
        self.slots.iter().map(save).collect()
    }

    /// The code at the start of a segment.
    pub fn restore(&self, segment: usize) -> Vec<Instruction> {
        let restore = |&(slot, ty): &(Reg, Type)| {
            self.held[segment].get(&slot).map(|&reg| Instruction::mov(ty, reg, slot))
        };
        self.slots.iter().filter_map(restore).collect()
    }
}

/// The numbers that a loop with a collective computes. An address keeps its own register, which
/// shows its buffer, and so does a collective's input, which is read ahead of the segment.
fn shareable(function: &Function, segments: &Segments, spaces: &Spaces) -> BTreeSet<Reg> {
    let operands = |test: fn(&Op) -> bool| {
        let instructions = function.instructions().filter(|it| test(&it.op));
        BTreeSet::from_iter(
            instructions.flat_map(|it| it.reads().chain(it.outputs.iter().copied())),
        )
    };
    let floats = operands(|op| matches!(op, Op::Float(..)));
    let exchanged = operands(Op::is_collective);
    let pointers = Pointers::of(function, spaces);

    let looping =
        segments.loops.iter().flat_map(|found| &segments.sequence[found.segments.clone()]);
    let blocks = looping.flat_map(|segment| &segment.blocks);
    let written = blocks.flat_map(|&id| &function.blocks[id].body).flat_map(|it| &it.outputs);
    let can_share = |reg: &Reg| {
        let is_number = function.registers[*reg].bits() == 32 || floats.contains(reg);
        is_number
            && function.is_selectable(*reg)
            && !exchanged.contains(reg)
            && pointers.get(&(*reg).into()).is_none()
    };
    written.copied().filter(can_share).collect()
}
