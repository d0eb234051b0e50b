//! Shape analysis for the vectoriser: how each value differs between the lanes of a SIMD group.
//!
//! A SIMD group is [`LANES`] threads that are neighbours along x, and run in lockstep. It starts at
//! a multiple of `LANES`, in a block whose width is one too. A value is uniform, linear in the
//! lane's number, or varying. A group never runs divergent code, so only data makes its values
//! differ.

use crate::ir::{
    BlockId, Comparison, Frame, Function, Instruction, IntOp, Op, Operand, Reg, Space, Special,
    TiVec, Type, VarId, Variable, ti_vec,
};

/// The threads of a SIMD group. `opencl/vectors.cl` spells the number out.
pub const LANES: i64 = 8;

/// Lane `n` holds the first lane's value plus `n * stride`, wrapping. A stride of zero is uniform.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Linear {
    pub stride: i64,
    /// How many low bits of the first lane's value are certainly zero.
    zeros: u32,
}

/// A condition on an instruction's inputs, tested at run time, under which its result is linear.
#[derive(Clone, Copy, Debug)]
pub enum Guard {
    /// The input of this index, read as this type, does not wrap between the first lane and the
    /// last.
    NoWrap(usize, Type),
    /// The comparison has the same outcome in the first lane and the last.
    SameOutcome(Comparison, Type),
    /// The comparison holds in the first lane and the last.
    Holds(Comparison, Type),
    /// The two inputs are equal in no lane.
    Unequal(Type),
    /// A `selp` chooses the input of this index.
    Chooses(usize),
}

pub struct Lanes {
    registers: TiVec<Reg, Shape>,
    /// The stride of each variable's address.
    variables: TiVec<VarId, i64>,
}

#[derive(Clone, Copy, PartialEq)]
enum Shape {
    /// No definition has been visited yet.
    Unwritten,
    Linear(Linear),
    Varying,
}

impl Linear {
    const UNIFORM: Self = Self { stride: 0, zeros: 0 };

    /// The mask of the bits that hold the lane's number, if no other bits differ between lanes.
    fn lane_bits(self) -> Option<i64> {
        let is_power_of_two = self.stride > 0 && self.stride.count_ones() == 1;
        if !is_power_of_two || self.zeros < (self.stride * LANES).ilog2() {
            return None;
        }
        Some(self.stride * (LANES - 1))
    }

    fn plus(self, other: Self) -> Self {
        Self { stride: self.stride + other.stride, zeros: self.zeros.min(other.zeros) }
    }

    /// The shape of a register that holds either value, if it is still linear.
    fn join(self, other: Self) -> Option<Self> {
        (self.stride == other.stride).then_some(Self { zeros: self.zeros.min(other.zeros), ..self })
    }
}

impl Lanes {
    /// `blocks` are those that a SIMD group may run. Reverse postorder converges soonest.
    /// `received` is a register that is also written from outside the function.
    pub fn of(function: &Function, blocks: &[BlockId], received: Reg) -> Self {
        let frame = frame_stride(function) as i64;
        let stride = |variable: &Variable| if variable.space == Space::Local { frame } else { 0 };
        let mut lanes = Self {
            registers: ti_vec![Shape::Unwritten; function.registers.len()],
            variables: function.variables.iter().map(stride).collect(),
        };
        lanes.registers[received] = Shape::Varying;
        let mut changed = true;
        while changed {
            changed = false;
            for instruction in blocks.iter().flat_map(|&block| &function.blocks[block].body) {
                let made = lanes.result(function, instruction).map(|(linear, _)| linear);
                for &reg in &instruction.outputs {
                    let joined = match lanes.registers[reg] {
                        Shape::Unwritten => made,
                        Shape::Linear(old) => made.and_then(|made| old.join(made)),
                        Shape::Varying => None,
                    };
                    let joined = joined.map_or(Shape::Varying, Shape::Linear);
                    changed |= lanes.registers[reg] != joined;
                    lanes.registers[reg] = joined;
                }
            }
        }
        lanes
    }

    /// The step from one lane to the next, if it is always the same.
    pub fn stride(&self, operand: impl Into<Operand>) -> Option<i64> {
        self.get(&operand.into()).map(|linear| linear.stride)
    }

    pub fn varies(&self, reg: Reg) -> bool {
        self.registers[reg] == Shape::Varying
    }

    fn get(&self, operand: &Operand) -> Option<Linear> {
        let zeros = LANES.ilog2();
        Some(match operand {
            Operand::Reg(reg) => match self.registers[*reg] {
                Shape::Unwritten => Linear { stride: 0, zeros: 64 },
                Shape::Linear(linear) => linear,
                Shape::Varying => return None,
            },
            Operand::Int(value) => Linear { stride: 0, zeros: value.trailing_zeros() },
            Operand::Special(Special::ThreadX | Special::Lane) => Linear { stride: 1, zeros },
            Operand::Special(Special::BlockDimX) => Linear { stride: 0, zeros },
            Operand::Var(var) => Linear { stride: self.variables[*var], zeros: 0 },
            _ => Linear::UNIFORM,
        })
    }

    /// The shape of the instruction's outputs and the guards that it needs, if running it for the
    /// first lane alone is enough.
    pub fn result(
        &self,
        function: &Function,
        instruction: &Instruction,
    ) -> Option<(Linear, Vec<Guard>)> {
        let inputs = instruction.inputs.iter().map(|input| self.get(input));
        let inputs: Vec<_> = inputs.collect::<Option<_>>()?;
        let once_is_enough = match &instruction.op {
            Op::Store(access) => access.order.is_none(),
            Op::Fence(..) | Op::NoUnroll | Op::Fallback | Op::Cold => true,
            op => op.is_pure(),
        };
        if !once_is_enough || uses_thread_state(function, instruction) {
            return None;
        }
        let bits = instruction.outputs.first().map_or(0, |reg| function.registers[*reg].bits());
        // The bound keeps a group's whole span well within its type.
        let fits =
            |stride: i64| stride == 0 || bits >= 32 && stride.unsigned_abs() < 1 << (bits - 8);
        let uniform = inputs.iter().all(|input| input.stride == 0);
        let (linear, mut guards) = match transfer(instruction, &inputs, bits) {
            Some((linear, guards)) if fits(linear.stride) => (linear, guards),
            _ if uniform => (Linear::UNIFORM, Vec::new()),
            _ => return None,
        };
        guards.retain(|guard| match *guard {
            Guard::NoWrap(i, _) => inputs[i].stride != 0 && inputs[i].lane_bits().is_none(),
            _ => !uniform,
        });
        Some((Linear { zeros: linear.zeros.min(64), ..linear }, guards))
    }
}

/// The distance from one thread's stack frame to the next thread's.
pub fn frame_stride(function: &Function) -> u64 {
    let Frame { size, align, .. } = function.frame();
    size.max(1).next_multiple_of(align)
}

/// Whether the instruction uses state that a SIMD group does not keep for each lane: the parameter
/// of a call, or the carry flag.
pub fn uses_thread_state(function: &Function, instruction: &Instruction) -> bool {
    let of_call = |var: VarId| {
        function.variables[var].space == Space::Param && !function.params.contains(&var)
    };
    instruction.op.uses_carry() || instruction.inputs.iter().filter_map(Operand::var).any(of_call)
}

/// The transfer function, for linear inputs. `bits` is the width of the output register.
fn transfer(
    instruction: &Instruction,
    inputs: &[Linear],
    bits: u32,
) -> Option<(Linear, Vec<Guard>)> {
    // Truncated to a narrower type, the span from the first lane to the last may not fit.
    let holds_span = |ty: Type| {
        let fits = |input: &Linear| input.stride.unsigned_abs() < 1 << (ty.bits() - 8);
        !ty.is_float() && ty.bits() >= 32 && inputs.iter().all(fits)
    };
    Some(match instruction.op {
        Op::Mov(ty) if ty.bits() == bits => (inputs[0], vec![]),
        Op::ToGeneric(_) | Op::FromGeneric(_) => (Linear { zeros: 0, ..inputs[0] }, vec![]),
        Op::Select(ty) if holds_span(ty) => match inputs[0].join(inputs[1]) {
            Some(both) => (both, vec![]),
            // The literal stands for `None`, or for an edge.
            None => {
                let literal =
                    instruction.inputs[..2].iter().position(|input| input.int().is_some())?;
                (inputs[0].plus(inputs[1]), vec![Guard::Chooses(1 - literal)])
            }
        },
        Op::Convert { to, from, .. } if holds_span(to) && holds_span(from) && to.bits() == bits => {
            let extends = from.bits() < bits;
            (inputs[0], if extends { vec![Guard::NoWrap(0, from)] } else { vec![] })
        }
        Op::Compare(Comparison::Eq | Comparison::Ne, ty) if holds_span(ty) => {
            let parallel = inputs[0].stride == inputs[1].stride;
            (Linear::UNIFORM, if parallel { vec![] } else { vec![Guard::Unequal(ty)] })
        }
        Op::Compare(order, ty) if holds_span(ty) => {
            let guards =
                vec![Guard::NoWrap(0, ty), Guard::NoWrap(1, ty), Guard::SameOutcome(order, ty)];
            (Linear::UNIFORM, guards)
        }
        Op::Int(op, ty) if holds_span(ty) => integer(instruction, op, ty, inputs)?,
        _ => return None,
    })
}

fn integer(
    instruction: &Instruction,
    op: IntOp,
    ty: Type,
    inputs: &[Linear],
) -> Option<(Linear, Vec<Guard>)> {
    use IntOp::*;
    let (a, b) = (inputs[0], inputs.get(1).copied().unwrap_or(Linear::UNIFORM));
    let literal = instruction.inputs.get(1).and_then(Operand::int);
    let shift = literal.and_then(|n| u32::try_from(n).ok()).filter(|&n| n < ty.bits());
    let negated = |value: Linear| Linear { stride: -value.stride, ..value };
    let product = |wide: bool| {
        // A widening product extends the literal by the type's sign, which must not change it.
        let keeps_value =
            |n: &i64| !wide || (0..1 << 31).contains(n) || ty.is_signed() && *n == *n as i32 as i64;
        let stride = match (a.stride, b.stride) {
            (0, 0) => 0,
            _ => a
                .stride
                .checked_mul(literal.filter(keeps_value)?)
                .filter(|n| n.unsigned_abs() < 1 << 56)?,
        };
        Some(Linear { stride, zeros: a.zeros + b.zeros })
    };
    let no_wrap = vec![Guard::NoWrap(0, ty)];
    Some(match op {
        Add => (a.plus(b), vec![]),
        Sub => (a.plus(negated(b)), vec![]),
        Neg => (negated(a), vec![]),
        Not => (Linear { zeros: 0, ..negated(a) }, vec![]),
        MulLo => (product(false)?, vec![]),
        MadLo => (product(false)?.plus(inputs[2]), vec![]),
        MulWide => (product(true)?, no_wrap),
        MadWide => (product(true)?.plus(inputs[2]), no_wrap),
        Shl => {
            let stride = a.stride.checked_mul(1 << shift.filter(|&n| n < 56)?)?;
            (Linear { stride, zeros: a.zeros + shift? }, vec![])
        }
        Shr => {
            let (shift, zeros) = (shift?, a.zeros.min(ty.bits()).saturating_sub(shift?));
            match a.lane_bits() {
                Some(bits) if bits >> shift == 0 => (Linear { stride: 0, zeros }, vec![]),
                _ if a.stride.trailing_zeros() < shift => return None,
                _ => (Linear { stride: a.stride >> shift, zeros }, no_wrap),
            }
        }
        And => {
            let zeros = a.zeros.max(b.zeros);
            match (a.lane_bits(), literal) {
                _ if (a.stride, b.stride) == (0, 0) => (Linear { stride: 0, zeros }, vec![]),
                (Some(bits), Some(mask)) if mask & bits == 0 => {
                    (Linear { stride: 0, zeros }, vec![])
                }
                (Some(bits), Some(mask)) if mask & bits == bits => (Linear { zeros, ..a }, vec![]),
                (_, Some(0xffff_ffff)) if a.stride.abs() < 1 << 24 => {
                    (a, vec![Guard::NoWrap(0, Type::U32)])
                }
                _ => return None,
            }
        }
        // LLVM turns a sum into `or` when its terms have no bit in common.
        Or | Xor => {
            let (moving, still) = if a.stride == 0 { (b, a) } else { (a, b) };
            let above =
                |bits: i64| still.zeros > bits.ilog2() || literal.is_some_and(|n| n & bits == 0);
            let below = |n: i64| n >= 0 && n.checked_shr(moving.stride.trailing_zeros()) == Some(0);
            let is_disjoint = moving.stride == 0
                || moving.lane_bits().is_some_and(above)
                || literal.is_some_and(below);
            if still.stride != 0 || !is_disjoint {
                return None;
            }
            (a.plus(b), vec![])
        }
        // An index is clamped for the sake of the few threads at an edge. A maximum with a register
        // is more often a length, from which the index is then taken away.
        Min | Max if (a.stride == 0 || b.stride == 0) && (op == Min || literal.is_some()) => {
            let first_is_less = (op == Min) == (a.stride != 0);
            let order = if first_is_less { Comparison::Le } else { Comparison::Ge };
            (a.plus(b), vec![Guard::NoWrap(0, ty), Guard::NoWrap(1, ty), Guard::Holds(order, ty)])
        }
        _ => return None,
    })
}
