//! The instructions on vector registers, which `passes/opencl/vectorise/widen.rs` makes.

use super::arithmetic::compare;
use super::body::Body;
use super::operands::c_type;
use crate::analysis::lanes::LANES;
use crate::ir::{Access, Instruction, IntOp, Op, Operand, Reg, Rounding, SimdOp, Type};

/// The C type of one lane.
fn element(ty: Type) -> &'static str {
    if ty == Type::Pred { "uchar" } else { c_type(ty) }
}

/// The C type of all lanes.
pub fn of(ty: Type) -> String {
    format!("{}{LANES}", element(ty))
}

/// The vector of a linear value, given its first lane.
fn broadcast(first: &str, ty: Type, stride: i64) -> String {
    let same = format!("({})(({}){first})", of(ty), element(ty));
    if stride == 0 { same } else { format!("({same} + DX_STEPS({}, {stride}))", element(ty)) }
}

fn cast(ty: Type, vector: &str) -> String {
    format!("DX_CAST({}, {vector})", of(ty))
}

impl Body<'_> {
    pub(super) fn is_vector(&self, instruction: &Instruction) -> bool {
        let mut registers = instruction.reads().chain(instruction.outputs.iter().copied());
        registers.any(|reg| self.vectors.contains(&reg))
    }

    pub(super) fn simd(&self, instruction: &Instruction, op: SimdOp, ty: Type) -> String {
        let (inputs, output) = (&instruction.inputs, instruction.outputs[0]);
        let vector = || self.vector(&inputs[0], ty.untyped());
        // A lane that is not constant is taken from memory, where the vector then is anyway.
        let lane = |lane: &Operand| match lane.int() {
            Some(lane) => format!("{}.s{lane}", vector()),
            None => {
                format!("((any_{}*)&{})[{}]", element(ty), vector(), self.value(lane, Type::U32))
            }
        };
        match op {
            SimdOp::Spread => {
                let (first, stride) =
                    (self.value(&inputs[0], ty.untyped()), inputs[1].int().unwrap_or(0));
                format!("{} = {};", self.register(output), broadcast(&first, ty.untyped(), stride))
            }
            SimdOp::Extract => self.assign(output, ty, &lane(&inputs[1])),
            SimdOp::Insert => format!("{} = {};", lane(&inputs[2]), self.value(&inputs[1], ty)),
            SimdOp::Any => self.assign(output, ty, &format!("DX_ANY({})", vector())),
            SimdOp::All => self.assign(output, ty, &format!("DX_ALL({})", vector())),
        }
    }

    /// The operand as a vector of `ty`. Each lane gets a scalar's value.
    fn vector(&self, operand: &Operand, ty: Type) -> String {
        let bits = ty.untyped();
        let text = match operand.reg().filter(|reg| self.vectors.contains(reg)) {
            Some(reg) if self.function.registers[reg] == bits => self.register(reg),
            Some(reg) => cast(bits, &self.register(reg)),
            None => broadcast(&self.value(operand, bits), bits, 0),
        };
        if ty.is_float() || ty.is_signed() { format!("as_{}({text})", of(ty)) } else { text }
    }

    /// Writes lanes as wide as `ty`, extended by that type's sign if the register is wider.
    fn assign_lanes(&self, reg: Reg, ty: Type, vector: &str) -> String {
        let (to, width) = (self.register(reg), self.function.registers[reg]);
        if width.bits() == ty.bits() {
            return format!("{to} = as_{}({vector});", of(width));
        }
        let read = Type::integer(ty.bits(), ty.is_signed());
        format!("{to} = {};", cast(width, &format!("as_{}({vector})", of(read))))
    }

    pub(super) fn vector_statement(&self, instruction: &Instruction) -> Option<String> {
        let input = |i: usize, ty| self.vector(&instruction.inputs[i], ty);
        let (ty, value) = match instruction.op {
            Op::Load(access) | Op::Store(access) => {
                return self.unit_stride_access(instruction, &access);
            }
            Op::Mov(ty) => (ty, input(0, ty)),
            Op::Select(ty) => {
                let chosen = cast(Type::integer(ty.bits().max(8), true), &input(2, Type::Pred));
                (ty, format!("-{chosen} ? {} : {}", input(0, ty), input(1, ty)))
            }
            Op::Pack(ty) => {
                let (ty, bits) = (ty.untyped(), ty.bits() / instruction.inputs.len() as u32);
                let part = |i| {
                    format!("{} << {}", cast(ty, &input(i, Type::of_bits(bits))), i as u32 * bits)
                };
                (ty, (0..instruction.inputs.len()).map(part).collect::<Vec<_>>().join(" | "))
            }
            Op::Unpack(ty) => {
                let part = Type::of_bits(ty.bits() / instruction.outputs.len() as u32);
                let parts = instruction.outputs.iter().zip(0..).map(|(&reg, i)| {
                    let shifted = format!("{} >> {}", input(0, ty.untyped()), i * part.bits());
                    self.assign_lanes(reg, part, &cast(part, &shifted))
                });
                return Some(parts.collect::<Vec<_>>().join(" "));
            }
            Op::Int(op, ty) => self.vector_integer(instruction, op, ty)?,
            Op::Float(op, ty) => (ty, self.float(instruction, op, |input| self.vector(input, ty))?),
            Op::Compare(comparison, ty) => {
                let holds = compare(comparison, ty, &input(0, ty), &input(1, ty));
                (Type::Pred, cast(Type::Pred, &format!("-({holds})")))
            }
            Op::Convert { rounding: None | Some(Rounding::Nearest), to, from } => {
                (to, cast(to, &input(0, from)))
            }
            _ => return None,
        };
        Some(self.assign_lanes(instruction.outputs[0], ty, &value))
    }

    /// A unit-stride load or store, in which each lane's element follows that of the lane before.
    fn unit_stride_access(&self, instruction: &Instruction, access: &Access) -> Option<String> {
        let (address, bits) = (&instruction.inputs[0], access.ty.untyped());
        self.in_each_space(address, access, |space, pointer| {
            let target = format!("*({space} lanes_{}*)({pointer})", c_type(bits));
            match (&instruction.outputs[..], &instruction.inputs[1..]) {
                (&[reg], []) => Some(self.assign_lanes(reg, access.ty, &target)),
                ([], [value]) => Some(format!("{target} = {};", self.vector(value, bits))),
                _ => None,
            }
        })
    }

    fn vector_integer(
        &self,
        instruction: &Instruction,
        op: IntOp,
        ty: Type,
    ) -> Option<(Type, String)> {
        use IntOp::*;
        let input = |i: usize, ty| {
            instruction.inputs.get(i).map(|input| self.vector(input, ty)).unwrap_or_default()
        };
        let (bits, wide) = (ty.untyped(), Type::integer(2 * ty.bits(), ty.is_signed()));
        let ([a, b], [x, y]) = ([0, 1].map(|i| input(i, bits)), [0, 1].map(|i| input(i, ty)));
        let amount = |i: usize| instruction.inputs[i].int();
        let product = format!("{} * {}", cast(wide.untyped(), &x), cast(wide.untyped(), &y));
        let value = match op {
            Add => format!("{a} + {b}"),
            Sub => format!("{a} - {b}"),
            Neg => self.hidden(&format!("as_{}(-{a})", of(ty)), ty),
            Abs => format!("{x} < ({})0 ? -{a} : {a}", of(ty)),
            Min => format!("{x} < {y} ? {a} : {b}"),
            Max => format!("{x} > {y} ? {a} : {b}"),
            AbsoluteDifference => {
                format!("({x} < {y} ? {b} - {a} : {a} - {b}) + {}", input(2, bits))
            }
            MulLo => format!("{a} * {b}"),
            MadLo => format!("{a} * {b} + {}", input(2, bits)),
            MulHi => cast(bits, &format!("{product} >> {}", ty.bits())),
            MulWide => return Some((wide, product)),
            MadWide => return Some((wide, format!("{product} + {}", input(2, wide.untyped())))),
            And => format!("{a} & {b}"),
            Or => format!("{a} | {b}"),
            Xor => format!("{a} ^ {b}"),
            Not if ty == Type::Pred => format!("{a} ^ ({})1", of(ty)),
            Not => format!("~{a}"),
            Shl => format!("{a} << {}", amount(1)?),
            Shr => format!("{} >> {}", self.hidden(&x, ty), amount(1)?),
            FunnelLeftWrap | FunnelLeftClamp => {
                format!("{b} << {} | {a} >> {}", amount(2)?, 32 - amount(2)?)
            }
            FunnelRightWrap | FunnelRightClamp => {
                format!("{a} >> {} | {b} << {}", amount(2)?, 32 - amount(2)?)
            }
            Extract => {
                let (at, len) = (amount(1)?, amount(2)?);
                let above = i64::from(ty.bits()) - at - len;
                let top = self.hidden(&format!("as_{}({a} << {above})", of(ty)), ty);
                format!("{top} >> {}", above + at)
            }
            _ => return None,
        };
        Some((ty, value))
    }
}
