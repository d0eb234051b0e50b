//! Pointer provenance: the state space and the object that each address leads to.
//!
//! PTX has only integers, so this analysis tracks which of them are a pointer plus an offset. It is
//! flow-insensitive: a register has one [`Value`], which covers all its definitions. When in doubt
//! it says nothing, and the access stays generic.

use std::collections::{HashMap, VecDeque};

use super::definitions::readers;
use crate::ir::{
    Function, Instruction, IntOp, Module, Name, Op, Operand, Reg, SimdOp, Space, TiVec, Type,
    VarId, ti_vec,
};

#[derive(Clone, Debug, PartialEq)]
pub struct Pointer {
    pub space: Space,
    /// Whether the address is generic, and not relative to its space. A global address is both,
    /// and counts as generic.
    pub generic: bool,
    pub origin: Origin,
}

/// The object that a pointer leads into.
#[derive(Clone, Debug, PartialEq)]
pub enum Origin {
    /// The buffer with this index among the kernel's slots.
    Buffer(usize),
    SomeBuffer,
    Symbol(Name),
    SomeSymbol,
    Unknown,
}

/// The lattice of the analysis, from `Constant` at the bottom to `Mixed` at the top.
#[derive(Clone, Debug, PartialEq)]
enum Value {
    /// Made from literals alone. In a register that may also hold a pointer, it is null or
    /// dangling, and is never dereferenced.
    Constant,
    Integer,
    /// Read from memory that may hold pointers, so either a pointer or an integer.
    Loaded,
    Pointer(Pointer),
    /// Adding a pointer to it may give an address in any space.
    Mixed,
}

/// The space of each of a module's variables.
pub struct Spaces {
    variables: HashMap<Name, Space>,
    foreign: bool,
}

impl Spaces {
    pub fn of(module: &Module) -> Self {
        let spaces =
            module.variables.iter().map(|variable| (variable.name.clone(), variable.space));
        Self { variables: spaces.collect(), foreign: module.foreign }
    }

    /// Whether no two of the variables share memory. Another compiler's dynamic shared arrays do.
    pub fn are_disjoint(&self) -> bool {
        !self.foreign
    }
}

#[derive(Clone)]
pub struct Pointers {
    registers: TiVec<Reg, Value>,
    variables: TiVec<VarId, Space>,
    symbols: HashMap<Name, Space>,
    /// True in the first of two phases, in which a `Constant` register may only be one whose
    /// definitions have not been visited yet. Nothing is concluded from it then.
    is_optimistic: bool,
    foreign: bool,
}

impl Pointers {
    pub fn of(function: &Function, spaces: &Spaces) -> Self {
        let mentioned = function.instructions().flat_map(Instruction::symbols);
        // A device function's parameter is in local memory once its address is taken.
        let space =
            |space| if space == Space::Param && !function.is_entry { Space::Local } else { space };
        let mut pointers = Self {
            registers: ti_vec![Value::Constant; function.registers.len()],
            variables: function.variables.iter().map(|variable| space(variable.space)).collect(),
            symbols: mentioned
                .filter_map(|name| Some((name.clone(), *spaces.variables.get(name)?)))
                .collect(),
            is_optimistic: true,
            foreign: spaces.foreign,
        };
        let readers = readers(function);
        for is_optimistic in [true, false] {
            pointers.is_optimistic = is_optimistic;
            let mut pending: VecDeque<_> = function.instructions().collect();
            while let Some(instruction) = pending.pop_front() {
                for (i, &reg) in instruction.outputs.iter().enumerate() {
                    let result = if function.registers[reg] == Type::B64 {
                        pointers.result(function, instruction, i)
                    } else {
                        Value::Integer
                    };
                    let joined = join(pointers.registers[reg].clone(), result);
                    if joined != pointers.registers[reg] {
                        pointers.registers[reg] = joined;
                        pending.extend(&readers[reg]);
                    }
                }
            }
        }
        pointers
    }

    /// What the operand points to, if that is certain.
    pub fn get(&self, operand: &Operand) -> Option<Pointer> {
        if let Value::Pointer(pointer) = self.value(operand) { Some(pointer) } else { None }
    }

    fn value(&self, operand: &Operand) -> Value {
        let pointer = |space, origin| {
            Value::Pointer(Pointer { space, generic: space == Space::Global, origin })
        };
        match operand {
            // A register added since the analysis ran is unknown to it.
            Operand::Reg(reg) => self.registers.get(*reg).cloned().unwrap_or(Value::Mixed),
            Operand::Int(_) | Operand::F32(_) | Operand::F64(_) => Value::Constant,
            Operand::Special(_) => Value::Integer,
            Operand::Var(var) => pointer(self.variables[*var], Origin::Unknown),
            Operand::Symbol(name) => match self.symbols.get(name) {
                Some(&space) => pointer(space, Origin::Symbol(name.clone())),
                None => Value::Integer,
            },
        }
    }

    /// The value of the 64 bits at `offset` from the address `base`.
    fn loaded(&self, function: &Function, base: &Operand, offset: i64) -> Value {
        match (self.get(base), &function.kernel) {
            (Some(Pointer { space: Space::Param, .. }), Some(kernel)) => {
                if !base.var().is_some_and(|var| function.params.contains(&var)) {
                    return Value::Loaded;
                }
                let mut slots = kernel.slots.iter();
                match slots.position(|slot| slot.is_buffer() && i64::from(slot.offset) == offset) {
                    Some(slot) => Value::Pointer(Pointer {
                        space: Space::Global,
                        generic: true,
                        origin: Origin::Buffer(slot),
                    }),
                    None => Value::Integer,
                }
            }
            _ if self.foreign => Value::Loaded,
            // In Rust, buffers and shared arrays hold plain data.
            (Some(Pointer { space: Space::Shared, .. }), _) => Value::Integer,
            (Some(Pointer { origin: Origin::Buffer(_) | Origin::SomeBuffer, .. }), _) => {
                Value::Integer
            }
            _ => Value::Loaded,
        }
    }

    /// The value that the instruction gives to its 64-bit output of this index.
    fn result(&self, function: &Function, instruction: &Instruction, output: usize) -> Value {
        use Value::{Constant, Integer, Mixed};
        let input = |i: usize| self.value(&instruction.inputs[i]);
        // A literal operand cannot become a pointer, unlike a register that holds one so far.
        let undecided = |i: usize| {
            self.is_optimistic && input(i) == Constant && instruction.inputs[i].reg().is_some()
        };
        let known = |i: usize| self.get(&instruction.inputs[i]);
        match instruction.op {
            Op::Mov(_) | Op::Simd(SimdOp::Spread | SimdOp::Extract, _) => input(0),
            Op::Simd(SimdOp::Insert, _) | Op::Select(_) | Op::Int(IntOp::Min | IntOp::Max, _) => {
                join(input(0), input(1))
            }
            Op::ToGeneric(_) | Op::FromGeneric(_) | Op::Load(_) if undecided(0) => Constant,
            Op::ToGeneric(space) | Op::FromGeneric(space) => Value::Pointer(Pointer {
                space,
                generic: space == Space::Global || matches!(instruction.op, Op::ToGeneric(_)),
                origin: known(0).map_or(Origin::Unknown, |pointer| pointer.origin),
            }),
            Op::Load(access) if access.ty.bits() < 64 => Integer,
            Op::Load(access) => {
                let offset = access.offset.wrapping_add(8 * output as i64);
                self.loaded(function, &instruction.inputs[0], offset)
            }
            Op::Int(IntOp::Add | IntOp::Or, _) => match (known(0), known(1)) {
                (None, None) if undecided(0) || undecided(1) => Constant,
                _ => sum(input(0), input(1)),
            },
            Op::Int(IntOp::MadLo | IntOp::MadWide, _) if undecided(2) => Constant,
            Op::Int(IntOp::MadLo | IntOp::MadWide, _) => sum(Integer, input(2)),
            Op::Int(IntOp::Sub, _) if undecided(0) => Constant,
            Op::Int(IntOp::Sub, _) => match (input(0), input(1)) {
                (a, b @ (Constant | Integer)) => sum(a, b),
                _ => Mixed,
            },
            Op::Int(IntOp::And, _) => match (instruction.inputs[1].int(), input(0), input(1)) {
                (Some(0..), ..) => Integer,
                (Some(_), aligned, _) => aligned,
                (None, Constant | Integer, Constant | Integer) => Integer,
                _ => Mixed,
            },
            Op::Int(
                IntOp::Shl | IntOp::Shr | IntOp::MulWide | IntOp::MulHi | IntOp::Div | IntOp::Rem,
                _,
            ) => Integer,
            Op::Int(IntOp::MulLo, _) => Integer,
            Op::Int(..)
                if (0..instruction.inputs.len())
                    .any(|i| !matches!(input(i), Constant | Integer)) =>
            {
                Mixed
            }
            Op::Unknown(_) | Op::Marker(_) => Mixed,
            _ => Integer,
        }
    }
}

/// The value of `a + b`.
fn sum(a: Value, b: Value) -> Value {
    use Value::{Loaded, Mixed, Pointer};
    match (a, b) {
        (Mixed, _) | (_, Mixed) | (Pointer(_), Pointer(_)) => Mixed,
        // An enum may hold a pointer or an index in one register, and here it may be the index.
        (Pointer(_), Loaded) | (Loaded, Pointer(_)) => Mixed,
        (pointer @ Pointer(_), _) | (_, pointer @ Pointer(_)) => pointer,
        (a, b) => join(a, b),
    }
}

/// The value of a register that may hold either.
fn join(a: Value, b: Value) -> Value {
    use Origin::{Buffer, SomeBuffer, SomeSymbol, Symbol, Unknown};
    use Value::{Constant, Integer, Loaded, Mixed};
    match (a, b) {
        (Constant, other) | (other, Constant) => other,
        (a, b) if a == b => a,
        (Integer, Loaded) | (Loaded, Integer) => Loaded,
        (Value::Pointer(a), Value::Pointer(b)) if (a.space, a.generic) == (b.space, b.generic) => {
            let origin = match (&a.origin, &b.origin) {
                (Buffer(_) | SomeBuffer, Buffer(_) | SomeBuffer) => SomeBuffer,
                (Symbol(_) | SomeSymbol, Symbol(_) | SomeSymbol) => SomeSymbol,
                _ => Unknown,
            };
            Value::Pointer(Pointer { origin, ..a })
        }
        _ => Mixed,
    }
}
