//! Which operands may be equal for a compiler that numbers values, as ptxas does.
//!
//! Any two that are computed from the same loads and special registers count as possibly equal.

use std::collections::HashMap;

use super::definitions::{Definitions, keeps_low_bits};
use crate::ir::{Function, Instruction, Op, Operand, Reg, Special, TiVec, ti_vec};

/// What an operand's low 32 bits are computed from.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Source {
    Constant(u32),
    Inputs(Inputs),
}

/// A set of loads and special registers, as a bit for each. Past 128 they share bits,
/// which only makes more operands count as possibly equal.
type Inputs = u128;

pub struct Sources<'a> {
    definitions: Definitions<'a>,
    inputs: TiVec<Reg, Inputs>,
}

impl<'a> Sources<'a> {
    pub fn of(function: &'a Function) -> Self {
        Self { definitions: Definitions::of(function), inputs: inputs_of_registers(function) }
    }

    pub fn get(&self, operand: &Operand) -> Source {
        let is_copy = |made: &Instruction| keeps_low_bits(made) || matches!(made.op, Op::Unpack(_));
        match *self.definitions.source(operand, is_copy) {
            Operand::Int(bits) => Source::Constant(bits as u32),
            Operand::F32(bits) => Source::Constant(bits),
            _ => Source::Inputs(operand.reg().map_or(0, |reg| self.inputs[reg])),
        }
    }
}

#[derive(PartialEq, Eq, Hash)]
enum Input {
    /// A load with this offset. Its result also gets the inputs of its address. So loads from one
    /// address, which ptxas may merge, have the same set.
    Load(i64),
    Special(Special),
}

/// For each register, the inputs that any of its definitions is computed from.
fn inputs_of_registers(function: &Function) -> TiVec<Reg, Inputs> {
    let mut numbers = HashMap::new();
    let mut bit_of = |input: Input| -> Inputs {
        let next = numbers.len() as u32 % Inputs::BITS;
        1 << *numbers.entry(input).or_insert(next)
    };
    let mut inputs: TiVec<Reg, Inputs> = ti_vec![0; function.registers.len()];
    let mut has_changed = true;
    while has_changed {
        has_changed = false;
        for instruction in function.instructions() {
            let mut read = 0;
            for operand in &instruction.inputs {
                match *operand {
                    Operand::Reg(reg) => read |= inputs[reg],
                    Operand::Special(special) => read |= bit_of(Input::Special(special)),
                    _ => {}
                }
            }
            for (position, &output) in (0..).zip(&instruction.outputs) {
                let mut own = inputs[output] | read;
                if let Op::Load(access) = &instruction.op {
                    own |= bit_of(Input::Load(access.offset + position * access.ty.bytes() as i64));
                }
                has_changed |= std::mem::replace(&mut inputs[output], own) != own;
            }
        }
    }
    inputs
}
