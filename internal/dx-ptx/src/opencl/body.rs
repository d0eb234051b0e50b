//! The body of a function: its declarations, blocks and calls.

use std::collections::BTreeSet;
use std::fmt;

use super::operands::c_type;
use super::{Form, Program, Target};
use crate::analysis::definitions::merged_floats;
use crate::analysis::liveness;
use crate::analysis::pointers::Pointers;
use crate::error::{Error, Result};
use crate::ir::{
    BlockId, End, Frame, Function, InstId, Instruction, Name, Op, Operand, Reg, Space, TiVec, Type,
    VarId, ti_vec,
};
use crate::passes::refuse::refusal;
use crate::syntax::mnemonic;

/// What every function is given ahead of its own parameters.
pub const CONTEXT: &str = "const Ids* ids, __local uchar* shared, __global uchar* statics";

/// Writes one function's body in OpenCL C.
#[derive(Clone)]
pub struct Body<'a> {
    pub program: &'a Program<'a>,
    pub function: &'a Function,
    pub pointers: Pointers,
    pub form: Form,
    /// For each register, whether it is a field of a thread's `State`.
    pub in_state: TiVec<Reg, bool>,
    /// For each register, whether it may depend on a loop's induction variable.
    pub loop_carried: TiVec<Reg, bool>,
    /// The registers that are declared as floats.
    pub floats: BTreeSet<Reg>,
    /// How each register is spelt.
    pub names: TiVec<Reg, String>,
    /// A pointer to the thread's stack frame.
    pub frame_start: &'static str,
    /// The offset of each local variable in the stack frame.
    pub frame: TiVec<VarId, u64>,
}

/// The point just before an instruction or a terminator. It prints as a label.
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

/// Code that follows a body's declarations, and may jump into the middle of its blocks.
#[derive(Default)]
pub struct Prologue {
    pub lines: Vec<String>,
    /// The points that need a label.
    pub targets: Vec<Point>,
}

/// The declaration of a device function.
pub fn signature(program: &Program<'_>, function: &Function) -> String {
    let params: String =
        function.signature().map(|var| format!(", __private uchar* v{}", var)).collect();
    format!(
        "static __attribute__((noinline)) void {}({CONTEXT}{params})",
        helper_name(program, &function.name)
    )
}

/// A device function is named by its number, because a PTX name may hold a `$`.
fn helper_name(program: &Program<'_>, name: &Name) -> String {
    let index = program.module.functions.iter().position(|function| function.name == *name);
    format!("helper{}", index.unwrap_or_default())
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
            Form::StateMachine | Form::WorkItemLoops => liveness::across_collectives(function),
            Form::NativeBarriers => ti_vec![false; function.registers.len()],
        };
        let pointers = Pointers::of(function, &program.spaces);
        let mut floats =
            if program.target == Target::Cpu { merged_floats(function) } else { BTreeSet::new() };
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
            loop_carried: super::loop_carried::registers(function),
            frame: function.frame().offsets,
        }
    }

    /// The whole body, in braces.
    pub fn text(&self, prologue: &Prologue) -> Result<String> {
        let mut lines = self.declarations();
        lines.extend_from_slice(&prologue.lines);
        if self.form != Form::NativeBarriers {
            lines.extend(self.resumptions());
        }
        let mut text: String = lines.iter().map(|line| format!("    {line}\n")).collect();
        for (id, block) in self.function.blocks.iter_enumerated() {
            text += &format!("b{id}:;\n");
            let mut suspended = false;
            let label = |index| {
                let point = Point { block: id, index };
                if prologue.targets.contains(&point) {
                    format!("{point}:;\n")
                } else {
                    String::new()
                }
            };
            for (index, instruction) in block.instructions() {
                suspended = self.form != Form::NativeBarriers && instruction.op.is_collective();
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
        let mut used = function.used_registers();
        used.retain(|&reg| !self.in_state[reg]);
        let mut lines = Vec::new();
        for ty in [Type::Pred, Type::B8, Type::B16, Type::B32, Type::B64, Type::F32, Type::F64] {
            // LLVM's PTX reads registers that nothing wrote, which in C is undefined behaviour.
            let names: Vec<_> = used
                .iter()
                .filter(|&&reg| self.declared(reg) == ty)
                .map(|reg| format!("r{} = 0", reg))
                .collect();
            lines.extend(
                names.chunks(10).map(|names| format!("{} {};", c_type(ty), names.join(", "))),
            );
        }

        if function.instructions().any(|instruction| instruction.op.uses_carry()) {
            lines.push("uint carry = 0;".to_owned());
        }
        let Frame { size, align, .. } = function.frame();
        if size != 0 && self.form == Form::NativeBarriers {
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
            End::Return | End::Exit if self.form != Form::NativeBarriers => {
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
            Op::NoUnroll if self.program.target == Target::Nvidia => {
                Some(r#"asm volatile(".pragma \"nounroll\";");"#.to_owned())
            }
            Op::NoUnroll | Op::Fallback => Some(";".to_owned()),
            op if op.is_collective() => self.native_collective(instruction),
            _ => self.arithmetic(instruction),
        }
        .ok_or_else(unsupported)
    }

    fn unsupported(&self, what: &str, instruction: Option<&Instruction>) -> Error {
        let module = self.program.module;
        let entry =
            module.functions.iter().find(|function| function.is_entry).unwrap_or(self.function);
        let location = module.source_location(instruction.and_then(|instruction| instruction.loc));
        refusal(
            entry,
            self.function,
            location,
            format!("the PTX instruction `{what}` has no form in OpenCL C; run it on CUDA"),
        )
    }
}
