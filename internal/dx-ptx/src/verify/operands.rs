//! What each operation takes and gives, as the PTX ISA allows it.

use super::{Check, Verifier};
use crate::ir::{
    Access, AtomicOp, FloatOp, Instruction, IntOp, Marker, Native, Op, Operand, Piece, SimdOp,
    Space, Symbol, Type,
};

/// What may stand in one operand's position.
#[derive(Clone, Copy)]
enum Rule {
    /// A register as wide as the type, or a literal.
    Exact(Type),
    /// The same, or a wider register, as `ld`, `st` and `cvt` allow.
    OrWider(Type),
    /// The source of a `mov` or `cvta`, which may also be a special register or an address.
    Moved(Type),
    /// The source of a `cvt`, which may also be a wider register.
    Converted(Type),
    /// The base address of an access to this space.
    Address(Space),
    Callee,
    /// A `.param` variable.
    Param,
    /// An integer literal.
    Literal,
    /// Any operand that exists.
    Any,
}

use Rule::*;

const PRED: Rule = Exact(Type::Pred);
const WORD: Rule = Exact(Type::B32);

impl Verifier<'_> {
    /// Checks the number, kinds and widths of the instruction's operands.
    pub(super) fn operands(&self, instruction: &Instruction) -> Check {
        let check = |outputs: &[Rule], inputs: &[Rule]| self.apply(instruction, outputs, inputs);
        let (outputs, inputs) = (instruction.outputs.len(), instruction.inputs.len());
        if !exists(&instruction.op) {
            return Err("PTX has no such operation for this type".to_owned());
        }
        match instruction.op {
            Op::Mov(ty) => check(&[Exact(ty)], &[Moved(ty)]),
            Op::Pack(ty) => check(&[Exact(ty)], &parts(ty, inputs)?),
            Op::Unpack(ty) => check(&parts(ty, outputs)?, &[Exact(ty)]),
            Op::Int(op, ty) => {
                let (output, inputs) = integer(op, ty);
                check(&[Exact(output)], &inputs.map(Exact)[..op.arity()])
            }
            Op::Float(FloatOp::IsInfinite, ty) => check(&[PRED], &[Exact(ty)]),
            Op::Float(op, ty) => check(&[Exact(ty)], &[Exact(ty); 3][..op.arity()]),
            Op::Compare(_, ty) => check(&[PRED], &[Exact(ty); 2]),
            Op::Select(ty) => check(&[Exact(ty)], &[Exact(ty), Exact(ty), PRED]),
            Op::Convert { to, from, .. } => check(&[OrWider(to)], &[Converted(from)]),
            Op::FromHalf => check(&[Exact(Type::F32)], &[OrWider(Type::B16)]),
            Op::ToHalf => check(&[OrWider(Type::B16)], &[Exact(Type::F32)]),
            Op::ToGeneric(_) | Op::FromGeneric(_) => {
                check(&[Exact(Type::B64)], &[Moved(Type::B64)])
            }
            Op::IsLocal => check(&[PRED], &[Address(Space::Generic)]),
            Op::Load(Access { space, ty, .. }) => {
                check(&[OrWider(ty); 4][..vector_len(outputs)?], &[Address(space)])
            }
            Op::Store(Access { space, ty, .. }) => {
                let rules = [Address(space), OrWider(ty), OrWider(ty), OrWider(ty), OrWider(ty)];
                check(&[], &rules[..1 + vector_len(inputs.saturating_sub(1))?])
            }
            Op::Atomic(AtomicOp::CompareSwap, Access { space, ty, .. }) => {
                check(&[Exact(ty)], &[Address(space), Exact(ty), Exact(ty)])
            }
            Op::Atomic(_, Access { space, ty, .. }) => {
                check(&[Exact(ty)], &[Address(space), Exact(ty)])
            }
            Op::Fence(..) | Op::Barrier { .. } | Op::NoUnroll | Op::Fallback | Op::Cold => {
                check(&[], &[])
            }
            Op::WarpBarrier => check(&[], &[WORD]),
            Op::Shuffle | Op::Butterfly => check(&[WORD], &[WORD; 3]),
            Op::Ballot => check(&[WORD], &[PRED, WORD]),
            Op::ActiveLanes => check(&[WORD], &[]),
            Op::Vote(_) | Op::Simd(SimdOp::Any | SimdOp::All, _) => check(&[PRED], &[PRED]),
            Op::Simd(SimdOp::Spread, ty) => check(&[Exact(ty)], &[Moved(ty), Literal]),
            Op::Simd(SimdOp::Extract, ty) => check(&[Exact(ty)], &[Exact(ty), WORD]),
            Op::Simd(SimdOp::Insert, ty) => check(&[Exact(ty)], &[Exact(ty), Exact(ty), WORD]),
            Op::Call { returns } => {
                let mut rules = vec![Param; inputs.max(1 + usize::from(returns))];
                rules[0] = Callee;
                check(&[], &rules)
            }
            Op::Marker(marker) => match marker {
                Marker::Shared => check(&[Exact(Type::B64)], &[Any; 4]),
                Marker::DynamicShared => check(&[Exact(Type::B64)], &[Any]),
                Marker::Header => check(&[Exact(Type::B64)], &[Literal]),
            },
            Op::Native(native) => {
                let signature = native.signature();
                let count = signature.operands() - signature.outputs;
                let mut rules =
                    vec![Exact(signature.ty); count + usize::from(native.is_shortcut())];
                if native.takes_shared_address() {
                    rules[0] = Exact(Type::B64);
                } else if matches!(native, Native::AwaitCopies | Native::FormClusters) {
                    rules[0] = Literal;
                }
                check(&vec![Exact(signature.ty); signature.outputs], &rules)
            }
            Op::Query(_) => check(&[WORD], &[Exact(Type::B64), WORD]),
            Op::Unknown(ref pieces) => {
                let holes = pieces.iter().filter(|piece| **piece == Piece::Input).count();
                check(&vec![Any; outputs], &vec![Any; holes])
            }
        }
    }

    fn apply(&self, instruction: &Instruction, outputs: &[Rule], inputs: &[Rule]) -> Check {
        for (kind, found, wanted) in [
            ("outputs", instruction.outputs.len(), outputs.len()),
            ("inputs", instruction.inputs.len(), inputs.len()),
        ] {
            if found != wanted {
                return Err(format!("the number of {kind} is {found}, and must be {wanted}"));
            }
        }
        for (i, (&output, &rule)) in instruction.outputs.iter().zip(outputs).enumerate() {
            self.operand(&output.into(), rule).map_err(|why| format!("output {i}: {why}"))?;
        }
        for (i, (input, &rule)) in instruction.inputs.iter().zip(inputs).enumerate() {
            self.operand(input, rule).map_err(|why| format!("input {i}: {why}"))?;
        }
        Ok(())
    }

    fn operand(&self, operand: &Operand, rule: Rule) -> Check {
        let allowed = match operand {
            Operand::Reg(reg) => {
                let width = self.register(*reg)?;
                if !takes_register(rule, width.bits()) {
                    return Err(format!("a `.{width}` register cannot be {}", describe(rule)));
                }
                true
            }
            Operand::Int(_) => match rule {
                Callee | Param => false,
                _ => self.module.foreign || !rule.ty().is_some_and(Type::is_float),
            },
            Operand::F32(_) => self.takes_float(rule, Type::B32),
            Operand::F64(_) => self.takes_float(rule, Type::B64),
            Operand::Special(_) => match rule {
                Moved(ty) | Converted(ty) => matches!(ty.bits(), 16 | 32),
                Exact(_) | OrWider(_) => self.module.foreign,
                Any => true,
                Address(_) | Callee | Param | Literal => false,
            },
            Operand::Var(var) => self.takes_address(rule, Some(self.variable(*var)?.space)),
            Operand::Symbol(name) => match self.symbols.get(name) {
                None => return Err(format!("`{name}` is not declared")),
                Some(Symbol::Function(_)) => self.takes_address(rule, None),
                Some(Symbol::Variable(id)) => {
                    self.takes_address(rule, Some(self.module.variables[id].space))
                }
            },
        };
        if allowed {
            return Ok(());
        }
        let kind = match operand {
            Operand::Int(_) => "an integer literal",
            Operand::F32(_) | Operand::F64(_) => "this float literal",
            Operand::Special(_) => "a special register",
            _ => "this variable or function",
        };
        Err(format!("{kind} cannot be {}", describe(rule)))
    }

    /// `bits` is the untyped type of the literal's own width.
    fn takes_float(&self, rule: Rule, bits: Type) -> bool {
        match rule.ty() {
            Some(ty) => self.module.foreign || ty.is_float() || ty == bits,
            None => matches!(rule, Any),
        }
    }

    /// Whether the rule takes the address of a variable in `space`, or with `None` of a function.
    fn takes_address(&self, rule: Rule, space: Option<Space>) -> bool {
        match rule {
            Moved(ty) | Converted(ty) => !ty.is_float() && ty != Type::Pred,
            Exact(_) | OrWider(_) => self.module.foreign,
            Address(accessed) => space == Some(accessed),
            Callee => space.is_none(),
            Param => space == Some(Space::Param),
            Literal => false,
            Any => true,
        }
    }
}

impl Rule {
    fn ty(self) -> Option<Type> {
        match self {
            Exact(ty) | OrWider(ty) | Moved(ty) | Converted(ty) => Some(ty),
            Address(_) | Callee | Param | Literal | Any => None,
        }
    }
}

fn takes_register(rule: Rule, bits: u32) -> bool {
    match rule {
        Exact(ty) | Moved(ty) => bits == ty.bits(),
        OrWider(ty) | Converted(ty) => bits >= ty.bits(),
        // ptxas extends a narrow address. nvcc keeps shared addresses in 32 bits.
        Address(_) => matches!(bits, 16 | 32 | 64),
        Callee => bits == 64,
        Param | Literal => false,
        Any => true,
    }
}

fn describe(rule: Rule) -> String {
    match rule {
        Exact(ty) | OrWider(ty) | Moved(ty) | Converted(ty) => format!("this `.{ty}` operand"),
        Address(space) => format!("a {space} address"),
        Callee => "the target of a call".to_owned(),
        Param => "a call's `.param` variable".to_owned(),
        Literal => "an integer literal".to_owned(),
        Any => "an operand".to_owned(),
    }
}

/// Whether PTX has the operation for its type.
fn exists(op: &Op) -> bool {
    match *op {
        Op::Mov(ty) => !matches!(ty.bits(), 8 | 128),
        Op::Select(ty) => matches!(ty.bits(), 16 | 32 | 64),
        Op::Compare(comparison, ty) => comparison.takes(ty),
        Op::Int(op, ty) => op.takes(ty),
        Op::Float(_, ty) => ty.is_float(),
        Op::Convert { to, from, .. } => [to, from].iter().all(|ty| (8..=64).contains(&ty.bits())),
        Op::Load(access) | Op::Store(access) => (8..=64).contains(&access.ty.bits()),
        Op::Atomic(_, access) => matches!(access.ty.bits(), 32 | 64),
        _ => true,
    }
}

/// The type of the output, and those of up to four inputs.
fn integer(op: IntOp, ty: Type) -> (Type, [Type; 4]) {
    let wide = Type::integer(2 * ty.bits(), ty.is_signed());
    match op {
        IntOp::MulWide | IntOp::MadWide => (wide, [ty, ty, wide, wide]),
        // An amount, a bit position and a length have 32 bits, whatever the type.
        IntOp::Shl | IntOp::Shr | IntOp::Extract => (ty, [ty, Type::U32, Type::U32, Type::U32]),
        IntOp::Insert => (ty, [ty, ty, Type::U32, Type::U32]),
        IntOp::CountOnes | IntOp::LeadingZeros => (Type::U32, [ty; 4]),
        _ => (ty, [ty; 4]),
    }
}

/// The rules for the equal parts that a `mov` packs into `whole`, or unpacks from it.
fn parts(whole: Type, count: usize) -> Check<Vec<Rule>> {
    match (whole.bits(), count) {
        (32, 2) | (64, 4) => Ok(vec![Exact(Type::B16); count]),
        (64, 2) => Ok(vec![WORD; count]),
        _ => Err(format!("a `.{whole}` value cannot have {count} parts")),
    }
}

fn vector_len(count: usize) -> Check<usize> {
    match count {
        1 | 2 | 4 => Ok(count),
        _ => Err(format!("an access cannot have {count} elements")),
    }
}
