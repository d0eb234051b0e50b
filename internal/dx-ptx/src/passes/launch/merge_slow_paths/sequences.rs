//! Correctly rounded `f32` division and square root, for the operands that need no slow path.
//!
//! Each refines the hardware's estimate with the very steps that ptxas uses. While no step
//! overflows or underflows, their rounding does not depend on the exponents, so they give ptxas'
//! bits. Each ends with tests that this is so. Unlike ptxas, they also let a zero through, which is
//! common in real data.

use std::collections::BTreeSet;

use crate::ir::{Comparison, FloatOp, Function, Instruction, IntOp, Op, Operand, Reg, Type};

/// A residual has bits down to 2^-48 of its operand. From here on none of them underflows.
const LEAST_OPERAND: f32 = power_of_two(-100);
/// The square root of that.
const LEAST_ROOT: f32 = power_of_two(-50);

const fn power_of_two(exponent: i32) -> f32 {
    f32::from_bits(((127 + exponent) as u32) << 23)
}

fn constant(value: f32) -> Operand {
    Operand::F32(value.to_bits())
}

pub fn exists_for(instruction: &Instruction) -> bool {
    matches!(instruction.op, Op::Float(FloatOp::Div | FloatOp::Recip | FloatOp::Sqrt, Type::F32))
}

/// The register that the instruction divides by.
pub fn divisor(instruction: &Instruction) -> Option<Reg> {
    match instruction.op {
        Op::Float(FloatOp::Div | FloatOp::Recip, _) => instruction.inputs.last()?.reg(),
        _ => None,
    }
}

/// How many fewer machine instructions the code takes with these sequences than with ptxas'.
pub fn savings<'a>(code: impl Iterator<Item = &'a Instruction>) -> i32 {
    let mut divisors = BTreeSet::new();
    let saving = |instruction: &Instruction| {
        // ptxas shares the reciprocal of a divisor that it has seen.
        let is_repeated = divisor(instruction).is_some_and(|reg| !divisors.insert(reg));
        match instruction.op {
            Op::Float(FloatOp::Recip, _) => 8,
            Op::Float(FloatOp::Div, _) if is_repeated || instruction.reads().count() < 2 => 3,
            Op::Float(FloatOp::Div, _) => -1,
            Op::Float(FloatOp::Sqrt, _) => 2,
            _ => 0,
        }
    };
    code.map(saving).sum()
}

pub struct Writer<'a> {
    pub function: &'a mut Function,
    pub code: Vec<Instruction>,
    /// Whether all the tests so far have passed.
    pub is_valid: Reg,
}

impl<'a> Writer<'a> {
    pub fn new(function: &'a mut Function) -> Self {
        let mut code = Vec::new();
        let is_valid =
            function.compute(Op::Mov(Type::Pred), Type::Pred, [Operand::Int(-1)], &mut code);
        Self { function, code, is_valid }
    }

    /// Adds the instruction, or its sequence if it has one. `is_divisor` says that a later
    /// sequence divides by its result. The test of that one fails for a zero or an infinity.
    pub fn add(&mut self, instruction: Instruction, is_divisor: bool) {
        let start = self.code.len();
        let result = match (&instruction.op, &instruction.inputs[..]) {
            (Op::Float(FloatOp::Div, Type::F32), [a, b]) => self.quotient(a, b),
            (Op::Float(FloatOp::Recip, Type::F32), [b]) => {
                let inverse = self.reciprocal(b);
                self.require_large(&inverse, LEAST_OPERAND);
                inverse
            }
            (Op::Float(FloatOp::Sqrt, Type::F32), [x]) if is_divisor => {
                let root = self.root(x, x);
                self.require_large(&root, LEAST_ROOT);
                root
            }
            (Op::Float(FloatOp::Sqrt, Type::F32), [x]) => self.root_or_zero(x),
            _ => return self.code.push(instruction),
        };
        self.code.push(Instruction::mov(Type::B32, instruction.outputs[0], result));
        self.code[start..].iter_mut().for_each(|it| it.loc = instruction.loc);
    }

    pub fn require(&mut self, mut predicate: Reg, holds: bool) {
        if !holds {
            predicate = self.logic(IntOp::Not, &[predicate]);
        }
        self.is_valid = self.logic(IntOp::And, &[self.is_valid, predicate]);
    }

    /// One step of Newton's method. A zero, subnormal or infinite `b` gives a NaN, and a huge one
    /// gives zero.
    fn reciprocal(&mut self, b: &Operand) -> Operand {
        let estimate = self.float(FloatOp::FastRecipFtz, &[b]);
        let minus_b = self.float(FloatOp::Neg, &[b]);
        let error = self.float(FloatOp::Fma, &[&minus_b, &estimate, &constant(1.0)]);
        self.float(FloatOp::Fma, &[&estimate, &error, &estimate])
    }

    /// Markstein's correction of `a · (1 / b)`. If that product overflows, the result is a NaN.
    fn quotient(&mut self, a: &Operand, b: &Operand) -> Operand {
        let known_inverse = match *b {
            Operand::F32(bits) => Some(1.0 / f32::from_bits(bits)).filter(|it| it.is_normal()),
            _ => None,
        };
        let inverse = known_inverse.map_or_else(|| self.reciprocal(b), constant);
        let estimate = self.float(FloatOp::Mul, &[a, &inverse]);
        let [minus_a, minus_inverse] = [a, &inverse].map(|it| self.float(FloatOp::Neg, &[it]));
        let excess = self.float(FloatOp::Fma, &[b, &estimate, &minus_a]);
        let quotient = self.float(FloatOp::Fma, &[&minus_inverse, &excess, &estimate]);
        if matches!(*a, Operand::F32(bits) if f32::from_bits(bits).abs() >= LEAST_OPERAND) {
            self.require_large(&quotient, LEAST_OPERAND);
            return quotient;
        }

        let sizes = [a, &quotient].map(|it| self.float(FloatOp::Abs, &[it]));
        let are_large =
            sizes.each_ref().map(|it| self.compare(Comparison::Ge, it, &constant(LEAST_OPERAND)));
        let are_large = self.logic(IntOp::And, &are_large);
        let opposite = self.float(FloatOp::Neg, &[&sizes[1]]);
        let are_zero = self.compare(Comparison::Le, &sizes[0], &opposite);
        let is_usual = self.logic(IntOp::Or, &[are_large, are_zero]);
        self.require(is_usual, true);
        // The correction keeps the sign of a zero only if `b` is positive.
        if known_inverse.is_some_and(f32::is_sign_positive) {
            return quotient;
        }
        self.float(FloatOp::CopySign, &[&estimate, &quotient])
    }

    /// One step of Newton's method, from the estimate of `1 / sqrt(near_x)`. If that is zero or is
    /// not finite, the result is not finite. A negative subnormal gives an infinity.
    fn root(&mut self, x: &Operand, near_x: &Operand) -> Operand {
        let inverse = self.float(FloatOp::FastRsqrtFtz, &[near_x]);
        let estimate = self.float(FloatOp::Mul, &[x, &inverse]);
        let half_inverse = self.float(FloatOp::Mul, &[&inverse, &constant(0.5)]);
        let minus_estimate = self.float(FloatOp::Neg, &[&estimate]);
        let residual = self.float(FloatOp::Fma, &[&minus_estimate, &estimate, x]);
        self.float(FloatOp::Fma, &[&residual, &half_inverse, &estimate])
    }

    fn root_or_zero(&mut self, x: &Operand) -> Operand {
        // This gives a zero a finite estimate, and is too little to change a large operand.
        let near_x = self.float(FloatOp::Add, &[x, &constant(f32::MIN_POSITIVE)]);
        let root = self.root(x, &near_x);
        // Only for a zero or a large `x` is the root within this multiple of it.
        let limit = self.float(FloatOp::Mul, &[x, &constant(1.0 / LEAST_ROOT)]);
        let size = self.float(FloatOp::Abs, &[&root]);
        let is_usual = self.compare(Comparison::Le, &size, &limit);
        self.require(is_usual, true);
        root
    }

    /// A NaN fails this test too.
    fn require_large(&mut self, value: &Operand, least: f32) {
        let size = self.float(FloatOp::Abs, &[value]);
        let is_large = self.compare(Comparison::Ge, &size, &constant(least));
        self.require(is_large, true);
    }

    fn float(&mut self, op: FloatOp, inputs: &[&Operand]) -> Operand {
        let inputs = Vec::from_iter(inputs.iter().copied().cloned());
        self.function.compute(Op::Float(op, Type::F32), Type::F32, inputs, &mut self.code).into()
    }

    fn compare(&mut self, comparison: Comparison, a: &Operand, b: &Operand) -> Reg {
        let op = Op::Compare(comparison, Type::F32);
        self.function.compute(op, Type::Pred, [a.clone(), b.clone()], &mut self.code)
    }

    fn logic(&mut self, op: IntOp, inputs: &[Reg]) -> Reg {
        let inputs = Vec::from_iter(inputs.iter().copied().map(Operand::Reg));
        self.function.compute(Op::Int(op, Type::Pred), Type::Pred, inputs, &mut self.code)
    }
}
