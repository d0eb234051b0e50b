//! Works round a fault of LLVM 22. It leaves the test out of `if n < 64 { x << n } else { 0 }`,
//! because PTX clamps a shift, but first cuts a 64-bit `n` to 32 bits. It may then move the cut
//! ahead of a shift by a constant, and into a load. Here `n` is made whole again, and saturates,
//! which does no harm where the test has stayed.
//!
//! The PTX alone cannot tell that from a program's own `n as u32`, so such a shift is known by
//! the source position that the LLVM IR gives it, or by having none once LLVM has moved it. If the
//! shifts found so are not as many as the IR has, the function is refused.

use std::collections::{BTreeSet, HashMap};

use crate::analysis::definitions::Definitions;
use crate::ir::{Access, Function, Instruction, IntOp, Loc, Module, Op, Operand, Reg, Type};
use crate::{Facts, GuardedShift, Refusal};

const CUT: Op = Op::Convert { rounding: None, to: Type::U32, from: Type::U64 };

/// Gives a refusal for each function that it could not put right.
pub fn run(module: &mut Module, facts: &Facts) -> Vec<Refusal> {
    let mut refusals = Vec::new();
    for i in module.functions.keys() {
        let function = &mut module.functions[i];
        let symbol = function.rustc_name().to_string();
        let own = Vec::from_iter(facts.guarded_shifts.iter().filter(|it| it.function == symbol));
        if own.is_empty() {
            continue;
        }
        match find(function, &own) {
            Ok(cuts) => saturate(function, &cuts),
            Err(loc) => refusals.push(Refusal {
                function: symbol,
                reason: format!("it {}", GuardedShift::REFUSED),
                place: module.source_location(loc),
            }),
        }
    }
    refusals
}

/// The error is the place to name if the PTX does not show each known shift exactly once.
fn find(function: &Function, known: &[&GuardedShift]) -> Result<Vec<Cut>, Option<Loc>> {
    let definitions = Definitions::of(function);
    let is_known = |loc: Loc| known.iter().any(|it| it.positions.contains(&(loc.line, loc.column)));
    let is_placed = |it: &&Instruction| it.loc.is_some_and(|loc| loc.line != 0 && is_known(loc));
    let is_lost = |it: &&Instruction| {
        !is_placed(it) && it.loc.is_none_or(|loc| loc.line == 0 || loc.column == 0)
    };
    let cut = |shift| Cut::of(shift, &definitions);

    let mut seen = Vec::from_iter(function.instructions().filter(is_placed).filter_map(cut));
    if seen.len() < known.len() {
        seen.extend(function.instructions().filter(is_lost).filter_map(cut));
    }
    let loads_fit = known.iter().all(|it| it.is_whole) || !seen.iter().any(|it| it.is_loaded);
    if seen.len() != known.len() || !loads_fit {
        return Err(function.instructions().find(is_placed).and_then(|it| it.loc));
    }
    Ok(seen)
}

/// A shift whose amount may be the low half of a 64-bit one.
struct Cut {
    loc: Option<Loc>,
    /// The amount, and then each step back to a conversion or a load.
    halves: Vec<Reg>,
    is_loaded: bool,
}

impl Cut {
    fn of(shift: &Instruction, definitions: &Definitions) -> Option<Self> {
        let mut halves = vec![amount(shift)?];
        let mut made = definitions.only(&shift.inputs[1])?;
        // The limit ends a cycle, which only undefined values could form.
        while let Some(from) = scaled(made).filter(|_| halves.len() < 64) {
            halves.push(from);
            made = definitions.only(&from.into())?;
        }
        let is_loaded = is_load(made);
        (is_loaded || made.op == CUT).then_some(Self { loc: shift.loc, halves, is_loaded })
    }
}

/// The amount of a shift, unless it is a constant.
fn amount(instruction: &Instruction) -> Option<Reg> {
    let is_shift = matches!(instruction.op, Op::Int(IntOp::Shl | IntOp::Shr, _));
    instruction.inputs.get(1).filter(|_| is_shift)?.reg()
}

fn is_load(instruction: &Instruction) -> bool {
    matches!(instruction.op, Op::Load(access) if access.ty.bits() == 32 && access.order.is_none())
}

/// The register that the instruction shifts left by a constant.
fn scaled(instruction: &Instruction) -> Option<Reg> {
    match (&instruction.op, &instruction.inputs[..]) {
        (Op::Int(IntOp::Shl, _), [from, Operand::Int(_)]) => from.reg(),
        _ => None,
    }
}

fn saturate(function: &mut Function, cuts: &[Cut]) {
    // A half may serve other instructions too, so it gets a twin that is whole.
    let halves = BTreeSet::from_iter(cuts.iter().flat_map(|cut| &cut.halves));
    let twins: HashMap<Reg, Reg> =
        halves.into_iter().map(|&half| (half, function.add_register(Type::B64))).collect();
    function.rewrite(|function, mut instruction, code| {
        let loc = instruction.loc;
        if let Some(amount) = amount(&instruction)
            && cuts.iter().any(|cut| (cut.loc, cut.halves[0]) == (loc, amount))
        {
            let [limited, cut] = [Type::B64, Type::B32].map(|ty| function.add_register(ty));
            let inputs = [twins[&amount].into(), Operand::Int(64)];
            code.push(Instruction::new(Op::Int(IntOp::Min, Type::U64), [limited], inputs).at(loc));
            code.push(Instruction::new(CUT, [cut], [limited.into()]).at(loc));
            instruction.inputs[1] = cut.into();
        }
        code.push(instruction.clone());
        let outputs = instruction.outputs.iter().enumerate();
        for (index, &twin) in outputs.filter_map(|(i, half)| Some((i, twins.get(half)?))) {
            code.push(whole(&instruction, index, twin, &twins).at(loc));
        }
    });
}

/// The 64-bit form of what `made` writes to its output `index`.
fn whole(made: &Instruction, index: usize, twin: Reg, twins: &HashMap<Reg, Reg>) -> Instruction {
    let first = made.inputs[0].clone();
    match made.op {
        CUT => Instruction::mov(Type::B64, twin, first),
        Op::Load(access) if is_load(made) => {
            let offset = access.offset + 4 * index as i64;
            Instruction::new(Op::Load(Access { ty: Type::B64, offset, ..access }), [twin], [first])
        }
        _ => {
            let inputs =
                [twins[&first.reg().expect("it is scaled")].into(), made.inputs[1].clone()];
            Instruction::new(Op::Int(IntOp::Shl, Type::B64), [twin], inputs)
        }
    }
}
