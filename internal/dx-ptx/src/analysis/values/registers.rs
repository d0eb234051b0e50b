//! The value of each register at one point, and how an instruction changes them.

use super::{Expressions, Node, Operation, Value};
use crate::ir::{
    Access, Comparison, Function, Instruction, IntOp, Op, Operand, Reg, Space, TiVec, Type,
};

/// A register that has none gets an unknown value when it is read.
#[derive(Clone)]
pub struct Registers(pub TiVec<Reg, Option<Value>>);

pub struct Reader<'a> {
    pub function: &'a Function,
    pub expressions: &'a mut Expressions,
    pub registers: &'a mut Registers,
    /// The predicates of the branches that led here, and whether each held.
    pub given: &'a [(Value, bool)],
}

impl Reader<'_> {
    pub fn register(&mut self, reg: Reg) -> Value {
        *self.registers.0[reg].get_or_insert_with(|| self.expressions.unknown())
    }

    /// The operand as an instruction of this width sees it.
    pub fn operand(&mut self, operand: &Operand, bits: u32) -> Value {
        let width = operand.reg().map(|reg| self.function.registers[reg].bits());
        match (operand, bits) {
            (&Operand::Reg(reg), 1 | 32 | 64) if width == Some(bits) => self.register(reg),
            (&Operand::Reg(reg), 32) if width == Some(64) => {
                let whole = self.register(reg);
                self.expressions.cut(whole)
            }
            (&Operand::Int(number), 1) => self.expressions.constant((number != 0).into()),
            (&Operand::Int(number), 32) => self.expressions.constant((number as i32).into()),
            (&Operand::Int(number), 64) => self.expressions.constant(number),
            (&Operand::Special(special), 32) => self.expressions.add(Node::Index(special)),
            _ => self.expressions.unknown(),
        }
    }

    /// Whether a predicate holds, if that is known.
    pub fn decided(&mut self, predicate: Value) -> Option<bool> {
        let opposite = self.expressions.not(predicate);
        let said = self.given.iter().rev().find_map(|&(given, holds)| {
            let is_opposite = given == opposite || self.expressions.not(given) == predicate;
            (given == predicate || is_opposite).then_some(holds != is_opposite)
        });
        self.expressions.as_constant(predicate).map(|constant| constant != 0).or(said)
    }

    pub fn step(&mut self, instruction: &Instruction) {
        let results: Vec<_> =
            (0..instruction.outputs.len()).map(|output| self.result(instruction, output)).collect();
        for (&reg, result) in instruction.outputs.iter().zip(results) {
            self.registers.0[reg] = result;
        }
    }

    fn result(&mut self, instruction: &Instruction, output: usize) -> Option<Value> {
        let width = self.function.registers[instruction.outputs[output]].bits();
        let inputs = &instruction.inputs;
        match instruction.op {
            Op::Mov(ty) if ty.bits() == width => Some(self.operand(&inputs[0], width)),
            Op::Select(ty) if ty.bits() == width => {
                let [yes, no] = [0, 1].map(|i| self.operand(&inputs[i], width));
                let choice = self.operand(&inputs[2], 1);
                Some(match self.decided(choice) {
                    Some(holds) => [no, yes][usize::from(holds)],
                    None => self.expressions.add(Node::Either(yes, no, choice)),
                })
            }
            Op::Convert { rounding: None, to, from } if to.bits() == width && !to.is_float() => {
                let value = self.operand(&inputs[0], from.bits().min(width));
                self.widened(value, from, width)
            }
            Op::Load(access) => {
                let value = self.argument(instruction, access, output);
                let value = value.unwrap_or_else(|| self.expressions.unknown());
                self.widened(value, access.ty, width)
            }
            Op::Compare(comparison, ty) if !ty.is_float() => {
                let [a, b] = [0, 1].map(|i| self.operand(&inputs[i], ty.bits()));
                self.compare(comparison, ty.is_signed(), a, b)
            }
            Op::Int(op, Type::Pred) => self.logic(op, inputs),
            Op::Int(op, ty) if ty.bits() >= 32 => self.integer(op, ty, inputs, width),
            _ => None,
        }
    }

    /// A value of type `from` in a register of this width.
    fn widened(&mut self, value: Value, from: Type, width: u32) -> Option<Value> {
        match (from.bits(), width) {
            (_, ..32) => None,
            (bits @ ..32, _) if !from.is_signed() => {
                let mask = self.expressions.constant((1 << bits) - 1);
                Some(self.expressions.apply(Operation::And, value, mask))
            }
            (..32, _) => None,
            (32, 64) if !from.is_signed() => Some(self.expressions.unsigned(value)),
            _ => Some(value),
        }
    }

    /// The host does not know the address of an OpenCL buffer.
    fn argument(&mut self, load: &Instruction, access: Access, output: usize) -> Option<Value> {
        let (kernel, bits) = (self.function.kernel.as_ref()?, access.ty.bits());
        let block = load.inputs[0].var().filter(|var| self.function.params.contains(var))?;
        let offset = usize::try_from(access.offset).ok()? + output * bits as usize / 8;
        let is_address =
            |slot: &crate::Slot| slot.is_buffer() && usize::from(slot.offset) == offset / 8 * 8;
        let known = access.space == Space::Param
            && bits >= 32
            && offset.is_multiple_of(bits as usize / 8)
            && (offset as u64) < self.function.variables[block].size
            && !kernel.slots.iter().any(is_address);
        known.then(|| self.expressions.add(Node::Argument { offset, bits }))
    }

    fn compare(&mut self, how: Comparison, signed: bool, a: Value, b: Value) -> Option<Value> {
        use Comparison::*;
        let holds = match how {
            Eq | Ne => self.expressions.apply(Operation::Equal, a, b),
            Lt | Ge => self.expressions.apply(Operation::Less { signed }, a, b),
            Gt | Le => self.expressions.apply(Operation::Less { signed }, b, a),
            _ => return None,
        };
        Some(if matches!(how, Ne | Ge | Le) { self.expressions.not(holds) } else { holds })
    }

    fn logic(&mut self, op: IntOp, inputs: &[Operand]) -> Option<Value> {
        let inputs: Vec<_> = inputs.iter().map(|input| self.operand(input, 1)).collect();
        let all = &mut *self.expressions;
        match op {
            IntOp::Not => Some(all.not(inputs[0])),
            IntOp::And => Some(all.both(inputs[0], inputs[1])),
            IntOp::Or => {
                let [a, b] = [0, 1].map(|i| all.not(inputs[i]));
                let neither = all.both(a, b);
                Some(all.not(neither))
            }
            _ => None,
        }
    }

    fn integer(&mut self, op: IntOp, ty: Type, inputs: &[Operand], width: u32) -> Option<Value> {
        use Operation::*;
        let widens = matches!(op, IntOp::MulWide | IntOp::MadWide);
        (width == ty.bits() << u32::from(widens)).then_some(())?;
        let mut factor = |i: usize| {
            let value = self.operand(inputs.get(i)?, ty.bits());
            self.widened(value, ty, width)
        };
        let (a, mut b) = (factor(0)?, factor(1)?);
        let amount = inputs[1].int().filter(|amount| (0..i64::from(width) - 1).contains(amount));
        let operation = match op {
            IntOp::Add => Add(width),
            IntOp::Sub => Subtract(width),
            IntOp::MulLo | IntOp::MulWide | IntOp::MadLo | IntOp::MadWide => Multiply(width),
            IntOp::Shl => {
                b = self.expressions.constant(1 << amount?);
                Multiply(width)
            }
            IntOp::And => And,
            IntOp::Or => Or,
            _ if ty.is_signed() => return None,
            IntOp::Shr => amount.map(|_| ShiftRight(width))?,
            IntOp::Div => Divide(width),
            IntOp::Rem => Remainder(width),
            IntOp::Min => Min,
            IntOp::Max => Max,
            _ => return None,
        };
        let result = self.expressions.arithmetic(operation, a, b);
        let Some(term) = inputs.get(2) else { return Some(result) };
        let term = self.operand(term, width);
        Some(self.expressions.arithmetic(Add(width), result, term))
    }
}
