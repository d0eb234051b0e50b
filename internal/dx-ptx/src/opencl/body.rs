//! The body of a function: its declarations, blocks and calls, and how operands are spelt.

use std::collections::BTreeSet;
use std::fmt;

use super::{Form, Program, Target};
use crate::analysis::definitions::running_floats;
use crate::analysis::liveness;
use crate::analysis::pointers::Pointers;
use crate::error::{Error, Result};
use crate::ir::{
    BlockId, End, Function, InstId, Instruction, Name, Op, Operand, Reg, Space, Special, TiVec,
    Type, VarId, ti_vec,
};
use crate::passes::refuse::refusal;
use crate::syntax::mnemonic;

/// What every function is given ahead of its own parameters.
pub const CONTEXT: &str = "const Ids* ids, __local uchar* shared, __global uchar* statics";

#[derive(Clone)]
pub struct Body<'a> {
    pub program: &'a Program<'a>,
    pub function: &'a Function,
    pub pointers: Pointers,
    pub form: Form,
    /// The registers that live in a thread's `State`.
    pub in_state: TiVec<Reg, bool>,
    /// The registers that may count a loop's steps.
    pub carried: TiVec<Reg, bool>,
    /// The registers that are declared as floats.
    pub floats: BTreeSet<Reg>,
    /// How each register is spelt.
    pub names: TiVec<Reg, String>,
    /// A pointer to the thread's stack frame.
    pub frame_start: &'static str,
    /// Where each local variable is in it.
    pub frame: TiVec<VarId, u64>,
}

/// The place ahead of a block's instruction of this index, or ahead of its end. It prints as a
/// label.
#[derive(Clone, Copy, PartialEq)]
pub struct Point {
    pub block: BlockId,
    pub index: InstId,
}

impl fmt::Display for Point {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "b{}_{}", self.block, self.index)
    }
}

pub fn signature(program: &Program<'_>, function: &Function) -> String {
    let params: String =
        function.signature().map(|var| format!(", __private uchar* v{}", var)).collect();
    format!(
        "static __attribute__((noinline)) void {}({CONTEXT}{params})",
        helper_name(program, &function.name)
    )
}

/// PTX names may hold a `$`.
fn helper_name(program: &Program<'_>, name: &Name) -> String {
    let index = program.module.functions.iter().position(|function| function.name == *name);
    format!("helper{}", index.unwrap_or_default())
}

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

/// The declaration of a private array. PoCL packs its copies, so the size is kept aligned.
pub fn private_array(name: &str, size: u64, align: u64) -> String {
    format!(
        "uchar {name}[{}] __attribute__((aligned({align})));",
        size.max(1).next_multiple_of(align)
    )
}

impl<'a> Body<'a> {
    pub fn new(program: &'a Program<'a>, function: &'a Function, form: Form) -> Self {
        let in_state = match form {
            Form::Loop | Form::Block => liveness::across_waits(function),
            Form::Straight => ti_vec![false; function.registers.len()],
        };
        let pointers = Pointers::of(function, &program.spaces);
        let mut floats =
            if program.target == Target::Cpu { running_floats(function) } else { BTreeSet::new() };
        floats.retain(|reg| !in_state[*reg]);
        let name = |(reg, &kept)| format!("{}r{reg}", if kept { "state->" } else { "" });
        let names = in_state.iter_enumerated().map(name).collect();
        Self {
            program,
            function,
            pointers,
            form,
            in_state,
            floats,
            names,
            frame_start: "frame",
            carried: super::carried::registers(function),
            frame: function.frame().0,
        }
    }

    /// `first` follows the declarations, and may jump to the labels of `points`.
    pub fn text(&self, first: &[String], points: &[Point]) -> Result<String> {
        let mut lines = self.declarations();
        lines.extend_from_slice(first);
        if self.form != Form::Straight {
            lines.extend(self.resumptions());
        }
        let mut text: String = lines.iter().map(|line| format!("    {line}\n")).collect();
        for (id, block) in self.function.blocks.iter_enumerated() {
            text += &format!("b{id}:;\n");
            let mut suspended = false;
            let label = |index| {
                let point = Point { block: id, index };
                if points.contains(&point) { format!("{point}:;\n") } else { String::new() }
            };
            for (index, instruction) in block.instructions() {
                suspended = self.form != Form::Straight && instruction.op.is_collective();
                let statement = if suspended {
                    self.suspend(instruction, id)
                } else {
                    self.statement(instruction)?
                };
                text += &format!("{}    {statement}\n", label(index));
            }
            text += &label(block.end_position());
            if !suspended && block.end != End::Jump(id + 1) {
                text += &format!("    {}\n", self.end(&block.end)?);
            }
        }
        Ok(format!("{{\n{text}}}\n"))
    }

    fn declarations(&self) -> Vec<String> {
        let function = self.function;
        let mentioned = function
            .instructions()
            .flat_map(|instruction| instruction.reads().chain(instruction.outputs.clone()));
        let ends = function.blocks.iter().filter_map(|block| block.end.reads());
        let used: BTreeSet<_> = mentioned.chain(ends).filter(|reg| !self.in_state[*reg]).collect();
        let mut lines = Vec::new();
        for ty in [Type::Pred, Type::B8, Type::B16, Type::B32, Type::B64, Type::F32, Type::F64] {
            // LLVM's PTX reads registers that nothing wrote, which C would take as licence.
            let names: Vec<_> = used
                .iter()
                .filter(|&&reg| self.declared(reg) == ty)
                .map(|reg| format!("r{} = 0", reg))
                .collect();
            lines.extend(
                names.chunks(10).map(|names| format!("{} {};", c_type(ty), names.join(", "))),
            );
        }
        let carries = |op: &Op| matches!(op, Op::Int(op, _) if op.sets_carry() || op.reads_carry());
        if function.instructions().any(|instruction| carries(&instruction.op)) {
            lines.push("uint carry = 0;".to_owned());
        }
        let (_, size, align) = function.frame();
        if size != 0 && self.form == Form::Straight {
            lines.push(private_array("frame", size, align));
        }
        for ((i, variable), used) in
            function.variables.iter_enumerated().zip(function.used_variables())
        {
            if used && variable.space == Space::Param && !function.signature().any(|var| var == i) {
                lines.push(private_array(&format!("v{i}"), variable.size, variable.align.max(8)));
            }
        }
        lines
    }

    pub fn end(&self, end: &End) -> Result<String> {
        Ok(match end {
            End::Jump(to) => format!("goto b{to};"),
            End::Branch(on, [yes, no]) => {
                format!("if ({}) goto b{yes}; else goto b{no};", self.register(*on))
            }
            End::Switch(on, targets) => {
                let cases = targets
                    .iter()
                    .enumerate()
                    .skip(1)
                    .map(|(i, to)| format!(" case {i}: goto b{to};"));
                format!(
                    "switch ({}) {{ default: goto b{};{} }}",
                    self.register(*on),
                    targets[0],
                    cases.collect::<String>()
                )
            }
            End::Return | End::Exit if self.form != Form::Straight => {
                "state->wait = DX_DONE; return;".to_owned()
            }
            End::Return => "return;".to_owned(),
            End::Exit if self.function.is_entry => "return;".to_owned(),
            End::Exit => return Err(self.unsupported("exit", None)),
            End::Trap => return Err(self.unsupported("trap", None)),
        })
    }

    pub fn statement(&self, instruction: &Instruction) -> Result<String> {
        let unsupported = || self.unsupported(&mnemonic(instruction), Some(instruction));
        match &instruction.op {
            Op::Load(_) | Op::Store(_) | Op::Atomic(..) | Op::Fence(..) => self.memory(instruction),
            Op::Call { .. } => instruction.inputs[0].symbol().map(|name| {
                let args: String = instruction
                    .inputs
                    .iter()
                    .filter_map(Operand::var)
                    .map(|var| format!(", v{}", var))
                    .collect();
                format!("{}(ids, shared, statics{args});", helper_name(self.program, name))
            }),
            Op::NoUnroll => Some(";".to_owned()),
            op if op.is_collective() => self.native_wait(instruction),
            _ => self.arithmetic(instruction),
        }
        .ok_or_else(unsupported)
    }

    fn unsupported(&self, what: &str, instruction: Option<&Instruction>) -> Error {
        let module = self.program.module;
        let entry =
            module.functions.iter().find(|function| function.is_entry).unwrap_or(self.function);
        let place = module.source_location(instruction.and_then(|instruction| instruction.loc));
        refusal(
            entry,
            self.function,
            place,
            format!("the PTX instruction `{what}` has no form in OpenCL C; run it on CUDA"),
        )
    }

    fn declared(&self, reg: Reg) -> Type {
        match self.function.registers[reg] {
            Type::B32 if self.floats.contains(&reg) => Type::F32,
            Type::B64 if self.floats.contains(&reg) => Type::F64,
            bits => bits,
        }
    }

    pub fn register(&self, reg: Reg) -> String {
        self.names[reg].clone()
    }

    /// A private pointer to the start of a variable.
    pub fn variable(&self, var: VarId) -> String {
        match self.function.variables[var].space {
            Space::Local => format!("({} + {})", self.frame_start, self.frame[var]),
            _ => format!("v{}", var),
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
            Operand::Special(special) => (index(*special), 32),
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

fn index(special: Special) -> String {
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
