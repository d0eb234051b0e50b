//! Instructions and their operands.

use super::{IntOp, Name, Op, Reg, Space, Special, Type, VarId};

/// An operation with its operands. [`Op`] says what they mean.
#[derive(Clone, Debug)]
pub struct Instruction {
    pub op: Op,
    pub outputs: Vec<Reg>,
    pub inputs: Vec<Operand>,
    pub loc: Option<Loc>,
}

/// A source location, as in a `.loc` directive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Loc {
    pub file: u32,
    pub line: u32,
    pub column: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Operand {
    Reg(Reg),
    Int(i64),
    F32(u32),
    F64(u64),
    Special(Special),
    /// The address of one of the function's variables.
    Var(VarId),
    /// The address of a module's variable or function.
    Symbol(Name),
}

impl Operand {
    pub fn reg(&self) -> Option<Reg> {
        if let Self::Reg(reg) = self { Some(*reg) } else { None }
    }

    pub fn var(&self) -> Option<VarId> {
        if let Self::Var(var) = self { Some(*var) } else { None }
    }

    pub fn int(&self) -> Option<i64> {
        if let Self::Int(value) = self { Some(*value) } else { None }
    }

    pub fn symbol(&self) -> Option<&Name> {
        if let Self::Symbol(name) = self { Some(name) } else { None }
    }
}

impl From<Reg> for Operand {
    fn from(reg: Reg) -> Self {
        Self::Reg(reg)
    }
}

/// The operands of an [`Op::Call`].
pub struct Call<'a> {
    pub target: &'a Operand,
    pub result: Option<VarId>,
    pub args: Vec<VarId>,
}

impl Instruction {
    pub fn new(op: Op, outputs: impl Into<Vec<Reg>>, inputs: impl Into<Vec<Operand>>) -> Self {
        Self { op, outputs: outputs.into(), inputs: inputs.into(), loc: None }
    }

    /// Whether any thread may run it, whatever its inputs are. Of the loads, only that of a
    /// parameter by its name has an address that is sure to be valid.
    pub fn can_speculate(&self) -> bool {
        match self.op {
            Op::Int(IntOp::Div | IntOp::Rem, _) => false,
            Op::Load(access) => access.space == Space::Param && self.inputs[0].var().is_some(),
            ref op => op.is_pure() && !op.uses_carry(),
        }
    }

    pub fn mov(ty: Type, to: Reg, from: impl Into<Operand>) -> Self {
        Self::new(Op::Mov(ty), [to], [from.into()])
    }

    /// Sets a 32-bit register to a constant.
    pub fn set(to: Reg, value: i64) -> Self {
        Self::mov(Type::B32, to, Operand::Int(value))
    }

    /// The same instruction with this source location.
    pub fn at(self, loc: Option<Loc>) -> Self {
        Self { loc, ..self }
    }

    /// The registers among its inputs.
    pub fn reads(&self) -> impl Iterator<Item = Reg> {
        self.inputs.iter().filter_map(Operand::reg)
    }

    pub fn symbols(&self) -> impl Iterator<Item = &Name> {
        self.inputs.iter().filter_map(Operand::symbol)
    }

    pub fn call(&self) -> Option<Call<'_>> {
        let Op::Call { returns } = self.op else { return None };
        let mut variables = self.inputs[1..].iter().filter_map(Operand::var);
        let result = if returns { variables.next() } else { None };
        Some(Call { target: &self.inputs[0], result, args: variables.collect() })
    }
}
