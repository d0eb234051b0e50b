//! How types, registers and other operands are spelt.

use super::body::Body;
use crate::ir::{Operand, Reg, Space, Special, Type, VarId};

/// The C type of a PTX type. Bits count as unsigned.
pub fn c_type(ty: Type) -> &'static str {
    match ty {
        Type::Pred => "bool",
        Type::B8 | Type::U8 => "uchar",
        Type::B16 | Type::U16 => "ushort",
        Type::B32 | Type::U32 => "uint",
        Type::B64 | Type::U64 | Type::B128 => "ulong",
        Type::S8 => "char",
        Type::S16 => "short",
        Type::S32 => "int",
        Type::S64 => "long",
        Type::F32 => "float",
        Type::F64 => "double",
    }
}

impl Body<'_> {
    /// The type that a register is declared with.
    pub fn declared(&self, reg: Reg) -> Type {
        match self.function.registers[reg] {
            Type::B32 if self.floats.contains(&reg) => Type::F32,
            Type::B64 if self.floats.contains(&reg) => Type::F64,
            bits => bits,
        }
    }

    pub fn register(&self, reg: Reg) -> String {
        match self.fields.get(&reg) {
            Some(field) => field.clone(),
            None if self.in_memory.contains(&reg) => format!("r{reg}[ids->zero]"),
            None => format!("r{reg}"),
        }
    }

    /// A private pointer to the start of a variable.
    pub fn variable(&self, var: VarId) -> String {
        match self.function.variables[var].space {
            Space::Local => format!("(frame + {})", self.frame[var]),
            _ => format!("v{var}"),
        }
    }

    /// The operand as a value of `ty`. A register may be wider than that.
    pub fn value(&self, operand: &Operand, ty: Type) -> String {
        let literal = |bits: u64| {
            (
                format!(
                    "{:#x}{}",
                    bits & u64::MAX >> (64 - ty.bits()),
                    if ty.bits() > 32 { "UL" } else { "u" }
                ),
                ty.bits().max(32),
            )
        };
        let (text, bits) = match operand {
            Operand::Reg(reg) if self.floats.contains(reg) => {
                let bits = self.function.registers[*reg];
                (format!("as_{}({})", c_type(bits), self.register(*reg)), bits.bits())
            }
            Operand::Reg(reg) => (self.register(*reg), self.function.registers[*reg].bits()),
            Operand::Int(value) if ty == Type::Pred => return (*value != 0).to_string(),
            Operand::Int(value) => literal(*value as u64),
            Operand::F64(bits) if ty.bits() == 32 => {
                literal((f64::from_bits(*bits) as f32).to_bits().into())
            }
            Operand::F32(bits) if ty.bits() == 64 => {
                literal(f64::from(f32::from_bits(*bits)).to_bits())
            }
            Operand::F32(bits) => literal((*bits).into()),
            Operand::F64(bits) => literal(*bits),
            Operand::Special(special) => (special_register(*special), 32),
            Operand::Var(var) => (format!("(ulong){}", self.variable(*var)), 64),
            Operand::Symbol(name) => {
                literal(self.program.layout.addresses.get(name).copied().unwrap_or_default())
            }
        };
        let text =
            if bits == ty.bits() { text } else { format!("({}){text}", c_type(ty.untyped())) };
        match ty {
            _ if ty.is_float() => format!("as_{}({text})", c_type(ty)),
            _ if ty.is_signed() => format!("({}){text}", c_type(ty)),
            _ => text,
        }
    }

    /// Writes a value of `ty`, extended by that type's sign if the register is wider.
    pub fn assign(&self, reg: Reg, ty: Type, value: &str) -> String {
        let (to, bits) = (self.register(reg), self.function.registers[reg]);
        let value = match ty {
            _ if ty.is_float() => format!("as_{}({value})", c_type(ty.untyped())),
            _ if ty.bits() < bits.bits() => format!("({})({value})", c_type(ty)),
            _ => value.to_owned(),
        };
        match self.declared(reg) {
            float if float != bits => {
                format!("{to} = as_{}(({})({value}));", c_type(float), c_type(bits))
            }
            _ => format!("{to} = {value};"),
        }
    }
}

fn special_register(special: Special) -> String {
    use Special::*;
    let (field, axes) = match special {
        Lane => return "(ids->number & 31)".to_owned(),
        ThreadX | ThreadY | ThreadZ => ("thread", [ThreadX, ThreadY, ThreadZ]),
        BlockX | BlockY | BlockZ => ("block", [BlockX, BlockY, BlockZ]),
        BlockDimX | BlockDimY | BlockDimZ => ("block_dim", [BlockDimX, BlockDimY, BlockDimZ]),
        GridDimX | GridDimY | GridDimZ => ("grid_dim", [GridDimX, GridDimY, GridDimZ]),
    };
    format!("ids->{field}[{}]", axes.iter().position(|&axis| axis == special).unwrap_or_default())
}
