//! The body of a function: its declarations, blocks and calls.

use std::collections::{BTreeMap, BTreeSet};

use super::operands::c_type;
use super::{Compiler, Program, Target, state, vector};
use crate::analysis::definitions::merged_floats;
use crate::analysis::graph::Graph;
use crate::analysis::loops::read_after_their_loops;
use crate::analysis::pointers::Pointers;
use crate::error::{Error, Result};
use crate::ir::{
    BlockId, End, Frame, Function, Instruction, Name, Op, Operand, Reg, Space, TiVec, VarId,
};
use crate::passes::opencl::Outcome;
use crate::passes::refuse::refusal;
use crate::syntax::mnemonic;

/// What every function is given ahead of its own parameters.
pub const CONTEXT: &str = "const Ids* ids, __local uchar* shared, __global uchar* statics";

/// Writes one function's body in OpenCL C.
pub struct Body<'a> {
    pub program: &'a Program<'a>,
    pub function: &'a Function,
    pub pointers: Pointers,
    /// How the registers that are fields of a struct, and not variables of the C function, are
    /// spelt.
    pub fields: BTreeMap<Reg, String>,
    pub vectors: BTreeSet<Reg>,
    /// The registers that are arrays with a hidden index. llvmpipe goes on computing a loop's
    /// values for threads that have left it, but it does not store for them.
    pub in_memory: BTreeSet<Reg>,
    /// For each register, whether it may depend on a loop's induction variable.
    pub loop_carried: TiVec<Reg, bool>,
    /// The registers that are declared as floats.
    pub floats: BTreeSet<Reg>,
    /// The offset of each local variable in the stack frame.
    pub frame: TiVec<VarId, u64>,
    /// Whether the stack frame outlives a call, and so is a parameter.
    is_resumable: bool,
}

/// The declaration of a device function.
pub fn signature(program: &Program<'_>, function: &Function) -> String {
    let params: String =
        function.signature().map(|var| format!(", __private uchar* v{var}")).collect();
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
    pub fn new(program: &'a Program<'a>, function: &'a Function, outcome: &Outcome) -> Self {
        let fields = state::fields(outcome);
        let vectors = outcome.simd.as_ref().map(|simd| simd.vectors.clone()).unwrap_or_default();
        let mut floats =
            if program.target == Target::Cpu { merged_floats(function) } else { BTreeSet::new() };
        floats.retain(|reg| !fields.contains_key(reg) && !vectors.contains(reg));
        let in_memory = match program.options.compiler {
            Compiler::Llvmpipe => read_after_their_loops(function),
            _ => BTreeSet::new(),
        };
        Self {
            in_memory,
            program,
            function,
            pointers: Pointers::of(function, &program.spaces),
            fields,
            vectors,
            floats,
            loop_carried: super::loop_carried::registers(function),
            frame: function.frame().offsets,
            is_resumable: outcome.resumable.is_some(),
        }
    }

    /// A C function's body, in braces, that has the blocks which `first` leads to.
    pub fn text(&self, first: BlockId) -> Result<String> {
        let is_reached = Graph::of(self.function).reach([first]);
        let others = is_reached.keys().filter(|&id| is_reached[id] && id != first);
        let order = Vec::from_iter([first].into_iter().chain(others));
        let mut text: String =
            self.declarations(&order).iter().map(|line| format!("    {line}\n")).collect();
        for (position, &id) in order.iter().enumerate() {
            let block = &self.function.blocks[id];
            text += &format!("b{id}:;\n");
            for instruction in &block.body {
                text += &format!("    {}\n", self.statement(instruction)?);
            }
            if order.get(position + 1).is_none_or(|&next| block.end != End::Jump(next)) {
                text += &format!("    {}\n", self.end(&block.end)?);
            }
        }
        Ok(format!("{{\n{text}}}\n"))
    }

    fn declarations(&self, blocks: &[BlockId]) -> Vec<String> {
        let function = self.function;
        let blocks = || blocks.iter().map(|&id| &function.blocks[id]);
        let instructions = || blocks().flat_map(|block| &block.body);
        let mut used = BTreeSet::from_iter(blocks().filter_map(|block| block.end.reads()));
        used.extend(instructions().flat_map(|it| it.reads().chain(it.outputs.iter().copied())));
        let mut by_type = BTreeMap::<_, Vec<_>>::new();
        for reg in used.into_iter().filter(|reg| !self.fields.contains_key(reg)) {
            let ty = self.declared(reg);
            let ty =
                if self.vectors.contains(&reg) { vector::of(ty) } else { c_type(ty).to_owned() };
            // LLVM's PTX reads registers that nothing wrote, which in C is undefined behaviour.
            let start = if self.in_memory.contains(&reg) { "[2] = {0}" } else { " = 0" };
            by_type.entry(ty).or_default().push(format!("r{reg}{start}"));
        }
        let mut lines = Vec::new();
        for (ty, names) in by_type {
            lines.extend(names.chunks(10).map(|names| format!("{ty} {};", names.join(", "))));
        }

        if instructions().any(|instruction| instruction.op.uses_carry()) {
            lines.push("uint carry = 0;".to_owned());
        }
        let Frame { size, align, .. } = function.frame();
        if size != 0 && !self.is_resumable {
            lines.push(private_array("frame", size, align));
        }
        let mentioned = instructions().flat_map(|it| &it.inputs).filter_map(Operand::var);
        for id in BTreeSet::from_iter(mentioned) {
            let variable = &function.variables[id];
            if variable.space == Space::Param && !function.signature().any(|var| var == id) {
                lines.push(private_array(&format!("v{id}"), variable.size, variable.align.max(8)));
            }
        }
        lines
    }

    fn end(&self, end: &End) -> Result<String> {
        Ok(match end {
            End::Jump(to) => format!("goto b{to};"),
            End::Branch(on, [yes, no]) if self.is_unlikely(*no) => {
                format!("if (DX_UNLIKELY(!{})) goto b{no}; else goto b{yes};", self.register(*on))
            }
            End::Branch(on, [yes, no]) => {
                format!("if ({}) goto b{yes}; else goto b{no};", self.register(*on))
            }
            End::Switch(on, targets) => {
                let case = |(i, to)| format!(" case {i}: goto b{to};");
                let cases: String = targets.iter().enumerate().skip(1).map(case).collect();
                format!(
                    "switch ({}) {{ default: goto b{};{cases} }}",
                    self.register(*on),
                    targets[0]
                )
            }
            End::Return => "return;".to_owned(),
            End::Exit if self.function.is_entry => "return;".to_owned(),
            End::Exit => return Err(self.unsupported("exit", None)),
            End::Trap => return Err(self.unsupported("trap", None)),
        })
    }

    fn is_unlikely(&self, block: BlockId) -> bool {
        let first = self.function.blocks[block].body.first();
        self.program.target == Target::Cpu && first.is_some_and(|first| first.op == Op::Fallback)
    }

    fn statement(&self, instruction: &Instruction) -> Result<String> {
        let unsupported = || self.unsupported(&mnemonic(instruction), Some(instruction));
        match &instruction.op {
            &Op::Simd(op, ty) => Some(self.simd(instruction, op, ty)),
            _ if self.is_vector(instruction) => self.vector_statement(instruction),
            Op::Load(_) | Op::Store(_) | Op::Atomic(..) | Op::Fence(..) => self.memory(instruction),
            Op::Call { .. } => instruction.inputs[0].symbol().map(|name| {
                let args: String = instruction
                    .inputs
                    .iter()
                    .filter_map(Operand::var)
                    .map(|var| format!(", v{var}"))
                    .collect();
                format!("{}(ids, shared, statics{args});", helper_name(self.program, name))
            }),
            Op::NoUnroll if self.program.target == Target::Nvidia => {
                Some(r#"asm volatile(".pragma \"nounroll\";");"#.to_owned())
            }
            Op::NoUnroll | Op::Fallback | Op::Cold => Some(";".to_owned()),
            &Op::Native(native) => self.native(instruction, native),
            op if op.is_collective() || matches!(op, Op::Vote(_)) => self.collective(instruction),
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
