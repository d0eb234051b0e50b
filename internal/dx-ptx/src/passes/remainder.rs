//! Makes float `%` exact.
//!
//! LLVM expands it to `x - trunc(x / y) * y`, which is wrong once the quotient is large. Nothing
//! else truncates, because `math::trunc` is a marker, so each `cvt.rzi` to a float leads to one
//! such sum. That becomes a call of `math::fmod`. Any other shape is refused.

use std::collections::{HashMap, HashSet};

use super::call_helper;
use super::lower::find_kernels::Support;
use crate::analysis::definitions::Definitions;
use crate::ir::{FloatOp, Function, Instruction, Module, Op, Operand, Reg, Rounding, Type};
use crate::{Facts, Refusal};

/// Gives a refusal for each function that it could not put right.
pub fn run(module: &mut Module, facts: &Facts, support: &Support) -> Vec<Refusal> {
    let mut refusals = Vec::new();
    for i in module.functions.keys() {
        let function = &mut module.functions[i];
        let symbol = function.rustc_name().to_string();
        if !facts.remainders.contains(&symbol) {
            continue;
        }
        match find(function) {
            Ok(found) => replace(function, &found, support),
            Err(instruction) => refusals.push(Refusal {
                function: symbol,
                reason: "this float `%` would be inexact on a GPU; call `math::fmod`".to_owned(),
                place: module.source_location(instruction.loc),
            }),
        }
    }
    refusals
}

/// The truncated quotient, times a divisor if that has been applied. Signs do not matter.
#[derive(Clone)]
struct Multiple {
    quotient: Operand,
    divisor: Option<Operand>,
}

#[derive(Default)]
struct Found {
    /// The registers that hold a `Multiple`.
    multiples: HashMap<Reg, Multiple>,
    /// The results of LLVM's test for an infinite divisor, whose answer for `inf % inf` is wrong.
    tests: HashSet<Reg>,
}

fn constant(ty: Type, value: f32) -> Operand {
    if ty == Type::F32 {
        Operand::F32(value.to_bits())
    } else {
        Operand::F64(f64::from(value).to_bits())
    }
}

impl Found {
    fn multiple(&self, operand: &Operand) -> Option<&Multiple> {
        self.multiples.get(&operand.reg()?)
    }

    /// The `Multiple` that an instruction makes.
    fn step(&self, instruction: &Instruction) -> Option<Multiple> {
        let times = |of, divisor: &Operand| {
            let unit = self
                .multiple(of)
                .filter(|unit| unit.divisor.is_none() && divisor.reg().is_none())?;
            Some(Multiple { divisor: Some(divisor.clone()), ..unit.clone() })
        };
        match (&instruction.op, &instruction.inputs[..]) {
            (Op::Convert { rounding: Some(Rounding::IntegerZero), to, .. }, [quotient])
                if to.is_float() =>
            {
                Some(Multiple { quotient: quotient.clone(), divisor: None })
            }
            (Op::Float(FloatOp::Neg, _), [of]) => self.multiple(of).cloned(),
            (Op::Float(FloatOp::Mul, _), [of, divisor]) => times(of, divisor),
            (Op::Float(FloatOp::Add, ty), [a, b]) if a == b => times(a, &constant(*ty, 2.0)),
            _ => None,
        }
    }

    /// The quotient, dividend and divisor, if the instruction is the last of an expansion.
    fn last(&self, instruction: &Instruction) -> Option<(&Operand, [Operand; 2])> {
        let Op::Float(op, ty) = instruction.op else { return None };
        let zero = constant(ty, 0.0);
        let (multiple, x, y) = match (op, &instruction.inputs[..]) {
            // For a dividend of -0, the sum is just this product negated.
            (FloatOp::Mul, [unit, y @ Operand::Reg(_)]) => {
                (self.multiple(unit).filter(|unit| unit.divisor.is_none())?, &zero, Some(y))
            }
            (FloatOp::Fma, [a, b, x]) => {
                let (unit, y) = self
                    .multiple(a)
                    .map(|unit| (unit, b))
                    .or(self.multiple(b).map(|unit| (unit, a)))?;
                (Some(unit).filter(|unit| unit.divisor.is_none())?, x, Some(y))
            }
            (FloatOp::Add | FloatOp::Sub, [x, m]) if self.multiple(m).is_some() => {
                (self.multiple(m)?, x, None)
            }
            (FloatOp::Add, [m, x]) => (self.multiple(m)?, x, None),
            _ => return None,
        };
        let y = y.or(multiple.divisor.as_ref()).cloned().unwrap_or(constant(ty, 1.0));
        (self.multiple(x).is_none() && self.multiple(&y).is_none())
            .then(|| (&multiple.quotient, [x.clone(), y]))
    }
}

/// The error is an instruction that fits no known shape.
fn find(function: &Function) -> Result<Found, Instruction> {
    let (mut found, definitions) = (Found::default(), Definitions::of(function));
    // Blocks are not in order of execution, so go round until nothing is new.
    while let Some(new) = function.instructions().find_map(|instruction| {
        let output =
            *instruction.outputs.first().filter(|reg| !found.multiples.contains_key(reg))?;
        Some((output, found.step(instruction)?))
    }) {
        found.multiples.insert(new.0, new.1);
    }
    let chooses_result = |select: &&Instruction| {
        let is_result =
            |operand| definitions.only(operand).is_some_and(|made| found.last(made).is_some());
        let result = |operand| {
            definitions.source(operand, |made| matches!(made.op, Op::Float(FloatOp::Neg, _)))
        };
        matches!(select.op, Op::Select(_)) && is_result(result(&select.inputs[1]))
    };
    let tests = function
        .instructions()
        .filter(chooses_result)
        .filter_map(|select| definitions.only(&select.inputs[2]));
    let is_test = |test: &&Instruction| matches!(test.op, Op::Float(FloatOp::IsInfinite, _));
    found.tests = tests.filter(is_test).map(|test| test.outputs[0]).collect();

    for instruction in function.instructions() {
        let makes = instruction.outputs.iter().any(|reg| found.multiples.contains_key(reg));
        let uses = instruction.reads().any(|reg| found.multiples.contains_key(&reg));
        let fits = match found.last(instruction) {
            _ if makes => definitions.all(instruction.outputs[0]).len() == 1,
            Some((quotient, [x, _])) => divides(&definitions, quotient, &x),
            None if is_test(&instruction) => found.tests.contains(&instruction.outputs[0]),
            None => !uses,
        };
        if !fits {
            return Err(instruction.clone());
        }
    }
    Ok(found)
}

/// Whether the quotient comes from `x`, so that the sum is LLVM's and not one of the program's.
fn divides(definitions: &Definitions<'_>, quotient: &Operand, x: &Operand) -> bool {
    let magnitude = |operand: &Operand| {
        let unsigned =
            |made: &Instruction| matches!(made.op, Op::Float(FloatOp::Neg, _) | Op::Mov(_));
        match definitions.source(operand, unsigned) {
            Operand::F32(bits) => Operand::F64(f64::from(f32::from_bits(*bits).abs()).to_bits()),
            Operand::F64(bits) => Operand::F64(bits << 1 >> 1),
            other => other.clone(),
        }
    };
    let (quotient, x) = (magnitude(quotient), magnitude(x));
    // A register that is written in several places may hold a literal dividend just here.
    let holds_x = |operand: &Operand| {
        let mut moves = operand
            .reg()
            .into_iter()
            .flat_map(|reg| definitions.all(reg))
            .filter(|made| matches!(made.op, Op::Mov(_)));
        magnitude(operand) == x || moves.any(|made| magnitude(&made.inputs[0]) == x)
    };
    quotient == x
        || definitions.only(&quotient).is_some_and(|made| match made.op {
            Op::Float(FloatOp::Recip, _) => x == constant(Type::F64, 1.0),
            Op::Float(FloatOp::Div | FloatOp::Mul | FloatOp::Add, _) => holds_x(&made.inputs[0]),
            _ => false,
        })
}

fn replace(function: &mut Function, found: &Found, support: &Support) {
    function.rewrite(|function, instruction, code| {
        match (&instruction.op, instruction.outputs.first()) {
            (_, Some(output)) if found.tests.contains(output) => {
                code.push(
                    Instruction::mov(Type::Pred, *output, Operand::Int(0)).at(instruction.loc),
                );
            }
            (&Op::Float(_, ty), Some(&output))
                if let Some((_, operands)) = found.last(&instruction) =>
            {
                let helper =
                    if ty == Type::F32 { &support.remainder_f32 } else { &support.remainder_f64 };
                let call = call_helper(function, helper, ty, Some(output), &operands);
                code.extend(call.into_iter().map(|step| step.at(instruction.loc)));
            }
            _ => code.push(instruction),
        }
    });
}
