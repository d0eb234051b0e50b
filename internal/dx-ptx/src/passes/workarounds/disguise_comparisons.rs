//! Keeps ptxas from mistaking one 32-bit comparison for another with the same operands.
//!
//! ptxas 13.0 matches operands, and ignores their types. After a branch on an unsigned `a < b`, it
//! takes the outcome of a signed or a float `a < b` as known. And it turns a choice between two
//! 64-bit parameters into a 32-bit minimum if the condition compares their low halves.
//!
//! It also sees that two registers are equal, such as `a + b` and `b + a`, so here any two operands
//! that are computed from the same inputs count as the same.
//!
//! Where either could happen, an integer comparison gets operands of its own, by an `xor` that
//! keeps or reverses their order. The pass runs late, because narrowing makes such comparisons too.

use std::collections::HashSet;

use crate::analysis::sources::{Source, Sources};
use crate::ir::{Comparison, Function, Instruction, IntOp, Op, Operand, Type};

/// Turns the signed order into the unsigned one.
pub const SIGN_BIT: i32 = i32::MIN;
/// Reverses the order.
const ALL_BITS: i32 = -1;

/// Whether an `xor` with this operand may be a disguise.
pub fn is_mask(operand: &Operand) -> bool {
    [SIGN_BIT, ALL_BITS].map(|mask| Some(i64::from(mask))).contains(&operand.int())
}

/// What an instruction does with its first two operands.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Use {
    IntegerEquality,
    SignedOrder,
    UnsignedOrder,
    FloatComparison,
    WideSelection,
}

impl Use {
    fn of(op: &Op) -> Option<Self> {
        Some(match *op {
            Op::Select(ty) if ty.bits() == 64 => Self::WideSelection,
            Op::Compare(_, ty) if ty.bits() != 32 => return None,
            Op::Compare(_, ty) if ty.is_float() => Self::FloatComparison,
            Op::Compare(Comparison::Eq | Comparison::Ne, _) => Self::IntegerEquality,
            Op::Compare(_, ty) if ty.is_signed() => Self::SignedOrder,
            Op::Compare(..) => Self::UnsignedOrder,
            _ => return None,
        })
    }

    /// The other uses of the same operands that call for a disguise of this one.
    fn conflicts(self) -> &'static [Self] {
        match self {
            Self::SignedOrder => &[Self::UnsignedOrder, Self::FloatComparison, Self::WideSelection],
            Self::UnsignedOrder | Self::IntegerEquality => {
                &[Self::FloatComparison, Self::WideSelection]
            }
            Self::FloatComparison | Self::WideSelection => &[],
        }
    }
}

pub fn run(function: &mut Function) {
    let mut is_ambiguous = find_ambiguous(function).into_iter();
    function.rewrite(|function, mut instruction, code| {
        if is_ambiguous.next() == Some(true) {
            disguise(function, &mut instruction, code);
        }
        code.push(instruction);
    });
}

/// For each instruction in order, whether it needs a disguise.
fn find_ambiguous(function: &Function) -> Vec<bool> {
    let all_sources = Sources::of(function);
    let describe = |instruction: &Instruction| {
        let kind = Use::of(&instruction.op)?;
        let mut sources = [0, 1].map(|i| all_sources.get(&instruction.inputs[i]));
        sources.sort();
        let has_constant = sources.iter().any(|source| matches!(source, Source::Constant(_)));
        (kind != Use::WideSelection || !has_constant).then_some((kind, sources))
    };
    let uses: Vec<_> = function.instructions().map(describe).collect();
    let all: HashSet<_> = uses.iter().flatten().copied().collect();
    let has_conflict = |(kind, sources): (Use, _)| {
        kind.conflicts().iter().any(|&other| all.contains(&(other, sources)))
    };
    uses.into_iter().map(|used| used.is_some_and(has_conflict)).collect()
}

/// Every disguised comparison is unsigned, so no two of them conflict.
fn disguise(function: &mut Function, instruction: &mut Instruction, code: &mut Vec<Instruction>) {
    let Op::Compare(comparison, ty) = instruction.op else { return };
    let mask = if ty.is_signed() { SIGN_BIT } else { ALL_BITS };
    for input in &mut instruction.inputs {
        if let Operand::Int(constant) = input {
            *constant = i64::from((*constant as i32 ^ mask) as u32);
            continue;
        }
        let masked = function.add_register(Type::B32);
        let inputs = [std::mem::replace(input, masked.into()), Operand::Int(mask.into())];
        let xor = Instruction::new(Op::Int(IntOp::Xor, Type::B32), [masked], inputs);
        code.push(xor.at(instruction.loc));
    }
    if mask == ALL_BITS {
        instruction.inputs.swap(0, 1);
    }
    instruction.op = Op::Compare(comparison, Type::U32);
}
