//! The sources of divergence between the lanes of a warp.

use super::Variation::{self, Divergent, LowBits, Uniform};
use super::{InBlock, Threads};
use crate::analysis::definitions::{keeps_low_bits, readers};
use crate::ir::{
    BlockId, Comparison, Function, Instruction, IntOp, Op, Operand, Reg, Special, TiVec, ti_vec,
};

/// The bits of a thread's number that give its lane.
const LANE_BITS: i64 = 5;
const LANE_MASK: i64 = (1 << LANE_BITS) - 1;

pub struct InWarp<'a> {
    in_block: &'a InBlock<'a>,
    /// Whether a block's width is a multiple of 32, so that no warp spans two of its rows.
    has_whole_warps: bool,
    /// For each register, whether it always holds a multiple of 32.
    is_multiple: TiVec<Reg, bool>,
    /// Whether every warp collective has a full mask, so that all lanes get one answer from it.
    has_full_masks: bool,
}

impl<'a> InWarp<'a> {
    pub fn new(function: &Function, in_block: &'a InBlock<'a>, has_whole_warps: bool) -> Self {
        let is_multiple = ti_vec![true; function.registers.len()];
        let mut warp = Self { in_block, has_whole_warps, is_multiple, has_full_masks: true };
        let readers = readers(function);
        let mut pending = Vec::from_iter(function.instructions());
        while let Some(instruction) = pending.pop() {
            if warp.gives_multiple(instruction) {
                continue;
            }
            for &reg in &instruction.outputs {
                if std::mem::take(&mut warp.is_multiple[reg]) {
                    pending.extend(&readers[reg]);
                }
            }
        }
        warp
    }

    /// Assumes nothing of the results of warp collectives.
    pub fn with_any_masks(self) -> Self {
        Self { has_full_masks: false, ..self }
    }

    fn is_multiple(&self, operand: &Operand) -> bool {
        match *operand {
            Operand::Reg(reg) => self.is_multiple[reg],
            Operand::Int(value) => value & LANE_MASK == 0,
            Operand::Special(Special::BlockDimX) => self.has_whole_warps,
            _ => false,
        }
    }

    fn gives_multiple(&self, instruction: &Instruction) -> bool {
        use IntOp::*;
        let input = |i: usize| self.is_multiple(&instruction.inputs[i]);
        match instruction.op {
            Op::Int(Add | Sub | Or, _) | Op::Select(_) => input(0) && input(1),
            Op::Int(MulLo | MulWide | And, _) => input(0) || input(1),
            Op::Int(MadLo | MadWide, _) => (input(0) || input(1)) && input(2),
            Op::Int(Shl, _) => input(0) || skips_lane_bits(&instruction.inputs[1]),
            _ => keeps_low_bits(instruction) && input(0),
        }
    }

    /// Whether the comparison of a value in which only the lane bits vary with the uniform `bound`
    /// has one outcome for all values of those bits.
    fn is_decided_above_lane_bits(&self, comparison: Comparison, bound: &Operand) -> bool {
        match comparison {
            Comparison::Lt | Comparison::Ge => self.is_multiple(bound),
            Comparison::Le | Comparison::Gt => bound.int().is_some_and(|n| !n & LANE_MASK == 0),
            _ => false,
        }
    }
}

/// The variation of a value whose low `count` bits differ. At most 15 are tracked, so that they
/// never include the sign bit of a register.
fn low_bits(count: i64) -> Variation {
    match count {
        ..=0 => Uniform,
        1..16 => LowBits(count),
        _ => Divergent,
    }
}

fn skips_lane_bits(amount: &Operand) -> bool {
    amount.int().is_some_and(|bits| (LANE_BITS..64).contains(&bits))
}

impl Threads for InWarp<'_> {
    fn source(&self, block: BlockId, instruction: &Instruction) -> Variation {
        match (&instruction.op, instruction.inputs.first()) {
            (Op::Ballot | Op::Shuffle | Op::Butterfly, _)
                if self.has_full_masks
                    && !instruction.inputs.iter().any(|it| matches!(it, Operand::Special(_))) =>
            {
                Uniform
            }
            (_, Some(Operand::Special(special))) if keeps_low_bits(instruction) => match special {
                Special::Lane => LowBits(LANE_BITS),
                Special::ThreadX if self.has_whole_warps => LowBits(LANE_BITS),
                Special::ThreadY | Special::ThreadZ if self.has_whole_warps => Uniform,
                _ => self.in_block.source(block, instruction),
            },
            _ => self.in_block.source(block, instruction),
        }
    }

    fn transfer(&self, instruction: &Instruction, registers: &TiVec<Reg, Variation>) -> Variation {
        use IntOp::*;
        let inputs = &instruction.inputs;
        let of = |i: usize| inputs[i].reg().map_or(Uniform, |reg| registers[reg]);
        let is_row_start = |i: usize| of(i) == Uniform && self.is_multiple(&inputs[i]);
        let worst = (0..inputs.len()).map(of).max().unwrap_or(Uniform);
        let bits = match (&instruction.op, worst) {
            (Op::Ballot | Op::Vote(_) | Op::Query(_), _) => return Uniform,
            (Op::Shuffle, _) if of(1) == Uniform => return Uniform,
            (_, LowBits(bits)) => bits,
            _ => return worst,
        };
        let (are_lane_bits, constant) = (bits <= LANE_BITS, inputs.get(1).and_then(Operand::int));
        match instruction.op {
            Op::Convert { from, .. } if bits >= from.bits().into() => Divergent,
            _ if keeps_low_bits(instruction) => worst,
            Op::Int(And, _) if let Some(mask) = constant => {
                low_bits((i64::BITS - (mask & ((1 << bits) - 1)).leading_zeros()).into())
            }
            Op::Int(And | Or | Xor, _) if !are_lane_bits => worst,
            Op::Int(And, _) if is_row_start(0) || is_row_start(1) => Uniform,
            Op::Int(And | Or | Xor, _) => worst,
            Op::Int(Shl, _) if let Some(amount @ 0..64) = constant => low_bits(bits + amount),
            Op::Int(MulLo | MulWide, _)
                if let Some(factor @ 1..) = constant
                    && factor.count_ones() == 1 =>
            {
                low_bits(bits + i64::from(factor.ilog2()))
            }
            Op::Int(Shr, _) if let Some(amount @ 0..64) = constant => low_bits(bits - amount),
            Op::Int(Extract, _)
                if constant.is_some_and(|at| (bits..64).contains(&at)) && of(2) == Uniform =>
            {
                Uniform
            }
            _ if !are_lane_bits => Divergent,
            Op::Int(Add, _) if is_row_start(0) || is_row_start(1) => worst,
            Op::Int(MadLo | MadWide, _)
                if of(0).max(of(1)) == Uniform && (is_row_start(0) || is_row_start(1)) =>
            {
                worst
            }
            Op::Compare(comparison, ty)
                if !ty.is_float()
                    && of(1) == Uniform
                    && self.is_decided_above_lane_bits(comparison, &inputs[1]) =>
            {
                Uniform
            }
            _ => Divergent,
        }
    }
}
