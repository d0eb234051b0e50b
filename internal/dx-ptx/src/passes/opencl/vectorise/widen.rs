//! The group's form of one instruction: once for the first lane, on vectors, or lane by lane.

use super::{LANE_BY_LANE_COST, Point, Vectoriser};
use crate::analysis::lanes::{LANES, Linear};
use crate::ir::{FloatOp, Instruction, IntOp, Op, Operand, Reg, Rounding, SimdOp, Type};

impl Vectoriser<'_> {
    pub(super) fn compute(&mut self, op: Op, ty: Type, inputs: impl Into<Vec<Operand>>) -> Reg {
        self.function.compute(op, ty, inputs, &mut self.code)
    }

    /// The group's counterpart of an operand.
    pub(super) fn operand(&mut self, operand: &Operand) -> Operand {
        operand.reg().map_or_else(|| operand.clone(), |reg| self.own(reg).into())
    }

    pub(super) fn widen(&mut self, instruction: &Instruction, point: Point) {
        if let Some((linear, guards)) = self.lanes.result(self.scalar, instruction) {
            if let Some(holds) = self.test_guards(&guards, instruction) {
                let exit = self.diverge(point);
                self.go_on_if(holds, exit);
            }
            self.run_once(instruction, linear);
        } else if self.has_vector_form(instruction) {
            self.run_on_vectors(instruction);
        } else {
            self.cost += LANE_BY_LANE_COST;
            self.run_lane_by_lane(instruction);
        }
    }

    fn run_once(&mut self, instruction: &Instruction, linear: Linear) {
        let mut once = instruction.clone();
        once.inputs = instruction.inputs.iter().map(|input| self.operand(input)).collect();
        // Another instruction may make an output vary, and then this one's value is spread.
        let mut spreads = Vec::new();
        for output in &mut once.outputs {
            let (own, ty) = (self.own(*output), self.width(*output));
            *output =
                if self.vectors.contains(&own) { self.function.add_register(ty) } else { own };
            if *output != own {
                let inputs = [(*output).into(), Operand::Int(linear.stride)];
                spreads.push(Instruction::new(Op::Simd(SimdOp::Spread, ty), [own], inputs));
            }
        }
        self.code.push(once);
        self.code.extend(spreads);
    }

    /// `opencl/vector.rs` spells these.
    fn has_vector_form(&self, instruction: &Instruction) -> bool {
        use IntOp::*;
        let inputs = &instruction.inputs;
        match instruction.op {
            // A unit-stride access, in which each lane's element follows that of the lane before.
            Op::Load(access) | Op::Store(access) => {
                access.order.is_none()
                    && instruction.outputs.len() + inputs.len() == 2
                    && self.lanes.stride(inputs[0].clone()) == Some(access.ty.bytes() as i64)
            }
            Op::Mov(_) | Op::Select(_) | Op::Pack(_) | Op::Unpack(_) | Op::Compare(..) => true,
            Op::Convert { rounding, .. } => matches!(rounding, None | Some(Rounding::Nearest)),
            Op::Float(op, _) => op != FloatOp::IsInfinite,
            Op::Int(op, ty) => {
                // C would mask an amount that is out of range.
                let amount =
                    |i: usize| inputs[i].int().filter(|n| (1..ty.bits().into()).contains(n));
                match op {
                    Add | Sub | Neg | Abs | Min | Max | AbsoluteDifference => true,
                    MulLo | MadLo | MulWide | MadWide | And | Or | Xor | Not => true,
                    MulHi => ty.bits() < 64,
                    Shl | Shr => amount(1).is_some(),
                    FunnelLeftWrap | FunnelLeftClamp | FunnelRightWrap | FunnelRightClamp => {
                        amount(2).is_some()
                    }
                    Extract => amount(1)
                        .zip(amount(2))
                        .is_some_and(|(at, len)| at + len <= ty.bits().into()),
                    _ => false,
                }
            }
            _ => false,
        }
    }

    /// A uniform input stays a scalar, and so does the address of an access.
    fn run_on_vectors(&mut self, instruction: &Instruction) {
        let mut wide = instruction.clone();
        for (i, input) in wide.inputs.iter_mut().enumerate() {
            let (own, access) = (self.operand(input), instruction.op.access());
            let ty = match (&*input, access) {
                (&Operand::Reg(reg), _) => self.width(reg),
                (_, Some(access)) if access.ty.is_float() => access.ty,
                (_, Some(access)) => Type::of_bits(access.ty.bits().max(16)),
                _ => width_of_special_or_address(input),
            };
            *input = match self.lanes.stride(input.clone()) {
                Some(stride) if i == 1 && access.is_some() || stride != 0 && access.is_none() => {
                    let spread =
                        self.compute(Op::Simd(SimdOp::Spread, ty), ty, [own, Operand::Int(stride)]);
                    self.vectors.insert(spread);
                    spread.into()
                }
                _ => own,
            };
        }
        wide.outputs = instruction.outputs.iter().map(|&reg| self.own(reg)).collect();
        self.code.push(wide);
    }

    fn run_lane_by_lane(&mut self, instruction: &Instruction) {
        let results = Vec::from_iter(
            instruction.outputs.iter().map(|&reg| self.function.add_register(self.width(reg))),
        );
        for lane in 0..LANES {
            let mut single = Instruction { outputs: results.clone(), ..instruction.clone() };
            for (i, input) in single.inputs.iter_mut().enumerate() {
                let own = self.operand(input);
                *input = match (self.lanes.stride(input.clone()), single.op.access_mut()) {
                    (Some(stride), Some(access)) if i == 0 => {
                        access.offset += stride * lane;
                        own
                    }
                    (stride, _) => self.in_lane(own, stride, Operand::Int(lane)),
                };
            }
            self.code.push(single);
            for (&reg, &result) in instruction.outputs.iter().zip(&results) {
                let vector = self.own(reg);
                self.insert(vector, result, Operand::Int(lane));
            }
        }
    }

    pub(super) fn insert(&mut self, vector: Reg, value: Reg, lane: Operand) {
        let op = Op::Simd(SimdOp::Insert, self.width(vector));
        self.code.push(Instruction::new(op, [vector], [vector.into(), value.into(), lane]));
    }

    /// One lane's value of an operand of the group's, which is a vector unless it has a `stride`.
    pub(super) fn in_lane(&mut self, own: Operand, stride: Option<i64>, lane: Operand) -> Operand {
        let ty = own.reg().map_or(width_of_special_or_address(&own), |reg| self.width(reg));
        let Some(stride) = stride else {
            return self.compute(Op::Simd(SimdOp::Extract, ty), ty, [own, lane]).into();
        };
        let unsigned = Type::integer(ty.bits(), false);
        let offset = match lane {
            _ if stride == 0 => return own,
            Operand::Int(lane) => Operand::Int(lane * stride),
            _ => {
                let widen = Op::Convert { rounding: None, to: unsigned, from: Type::U32 };
                let lane = self.compute(widen, ty, [lane]);
                self.compute(
                    Op::Int(IntOp::MulLo, unsigned),
                    ty,
                    [lane.into(), Operand::Int(stride)],
                )
                .into()
            }
        };
        let first = self.exactly(own, unsigned);
        self.compute(Op::Int(IntOp::Add, unsigned), ty, [first, offset]).into()
    }

    /// The operand as a literal, or in a register that is just as wide as `ty`.
    pub(super) fn exactly(&mut self, operand: Operand, ty: Type) -> Operand {
        if operand.int().is_some()
            || operand.reg().is_some_and(|reg| self.width(reg) == ty.untyped())
        {
            return operand;
        }
        let unsigned = Type::integer(ty.bits(), false);
        self.compute(Op::Convert { rounding: None, to: unsigned, from: unsigned }, ty, [operand])
            .into()
    }
}

fn width_of_special_or_address(operand: &Operand) -> Type {
    if matches!(operand, Operand::Special(_)) { Type::B32 } else { Type::B64 }
}
