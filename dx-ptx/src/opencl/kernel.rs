//! The text around the bodies: the preamble, the kernel function, and the loop form's loop.

use super::body::{Body, CONTEXT, c_type, private_array};
use super::{Form, Needs, Program, Target};
use crate::abi::{Cause, fault, header};
use crate::error::Result;
use crate::ir::{Function, Reg};
use crate::{KernelInfo, Slot};

/// On a CPU, a larger frame stays in a function of its own, so that work-items share one copy.
const INLINE_FRAME_BYTES: u64 = 1024;
/// So does a longer body, which then builds in half the time.
const INLINE_INSTRUCTIONS: usize = 2000;

pub fn preamble(program: &Program<'_>, needs: &Needs) -> String {
    let extensions = [
        (needs.f64, "cl_khr_fp64"),
        (needs.atomics64, "cl_khr_int64_base_atomics"),
        (needs.atomics64, "cl_khr_int64_extended_atomics"),
    ];
    let pragmas = extensions
        .iter()
        .filter(|(needed, _)| *needed)
        .map(|(_, name)| format!("#pragma OPENCL EXTENSION {name} : enable\n"));
    let mut text = pragmas.collect::<String>() + include_str!("prelude.cl") + "\n// The kernel.\n";
    if !program.layout.constants.is_empty() {
        let word = |bytes: &[u8]| {
            format!(
                "{:#x}u,",
                bytes.iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte))
            )
        };
        let rows = program
            .layout
            .constants
            .chunks(32)
            .map(|row| format!("    {}\n", row.chunks(4).map(word).collect::<String>()));
        text += &format!(
            "__constant uint constants[] __attribute__((aligned(16))) = {{\n{}}};\n",
            rows.collect::<String>()
        );
    }
    text
}

pub struct Kernel<'a> {
    body: Body<'a>,
    info: KernelInfo,
}

impl<'a> Kernel<'a> {
    pub(super) fn new(program: &'a Program<'a>, entry: &'a Function, form: Form) -> Self {
        Self {
            body: Body::new(program, entry, form),
            info: entry.kernel.clone().unwrap_or_default(),
        }
    }

    /// Whether it emulates warp operations.
    pub fn exchanges(&self) -> bool {
        self.body.form == Form::Loop
            && self.body.function.instructions().any(|instruction| instruction.op.is_warp())
    }

    fn is_outlined(&self) -> bool {
        let (function, on_cpu) = (self.body.function, self.body.program.target == Target::Cpu);
        match self.body.form {
            Form::Loop => on_cpu,
            Form::Straight if function.instructions().any(|wait| wait.op.waits()) => false,
            Form::Straight => {
                on_cpu
                    && (function.frame().1 > INLINE_FRAME_BYTES
                        || function.instructions().count() > INLINE_INSTRUCTIONS)
            }
        }
    }

    fn state(&self) -> impl Iterator<Item = Reg> {
        (0..self.body.in_state.len()).filter(|&reg| self.body.in_state[reg]).map(Reg)
    }

    pub fn private_bytes(&self) -> usize {
        let function = self.body.function;
        let frame = if self.body.form == Form::Straight && self.is_outlined() {
            0
        } else {
            function.frame().1
        };
        let registers: u64 = self.state().map(|reg| function.registers[reg.0].bytes()).sum();
        (frame + registers + function.variables[function.params[0].0].size) as usize + 128
    }

    fn buffers(&self) -> impl Iterator<Item = (usize, &Slot)> {
        self.info.slots.iter().enumerate().filter(|(_, slot)| slot.is_buffer())
    }

    pub fn text(&self) -> Result<String> {
        let (function, looped) = (self.body.function, self.body.form == Form::Loop);
        let block = function.params[0].0;
        let buffers: String = (self.buffers())
            .map(|(i, slot)| match slot.is_read_only() {
                true => format!(",\n    const __global uchar* restrict buffer{i}"),
                false => format!(",\n    __global uchar* buffer{i}"),
            })
            .collect();
        let mut text = format!(
            "typedef struct {{ ulong words[{}]; }} Arguments;\n",
            function.variables[block].size.div_ceil(8)
        );
        if looped {
            text += &self.loop_types();
        }
        let inlining =
            if self.is_outlined() { "static __attribute__((noinline))" } else { "DX_INLINE" };
        let state = if looped { ", State* restrict state, __private uchar* frame" } else { "" };
        text += &format!(
            "\n{inlining} void body({CONTEXT},\n    __private uchar* v{block}{state}{buffers})\n{}\n",
            self.body.text()?
        );

        let layout = &self.body.program.layout;
        let whole = self.body.program.can_declare_whole_shared(self.body.form);
        let optional = [
            (!layout.statics.is_empty(), "__global uchar* statics"),
            (self.body.program.shared_is_argument() && !whole, "__local uint4* shared"),
            (self.exchanges(), "__local Post* posts"),
        ];
        let optional: String = optional
            .iter()
            .filter(|(has, _)| *has)
            .map(|(_, param)| format!(",\n    {param}"))
            .collect();
        let optional = optional
            + if whole {
                "\n#ifndef DX_WHOLE_SHARED\n    , __local uint4* shared\n#endif\n"
            } else {
                ""
            };
        if let Some([x, y, z]) = self.info.block {
            text += &format!("__attribute__((reqd_work_group_size({x}, {y}, {z})))\n");
        }
        let mut lines: String = self.start().iter().map(|line| format!("    {line}\n")).collect();
        if looped {
            let (_, size, align) = function.frame();
            lines += &format!(
                "    {}\n#define DX_STEP {}\n",
                private_array("frame", size, align),
                self.call()
            );
            lines += include_str!("rounds.cl");
        } else {
            lines += &format!("    {};\n", self.call());
        }
        Ok(format!(
            "{text}__kernel void {}(Arguments arguments{buffers}{optional})\n{{\n{lines}}}\n",
            self.info.entry
        ))
    }

    fn loop_types(&self) -> String {
        let numbers = [
            ("WARPS", self.exchanges().into()),
            ("HEADER_CLAIM", header::CLAIM / 8),
            ("HEADER_FAULT", header::FAULT / 8),
            ("HEADER_KERNEL", header::KERNEL / 8),
            ("FAULT_RAISED", fault::RAISED / 4),
            ("FAULT_CAUSE", fault::CAUSE / 4),
            ("FAULT_KERNEL", fault::KERNEL / 4),
            ("FAULT_BLOCK", fault::BLOCK / 4),
            ("DEADLOCK", Cause::Deadlock as usize),
        ];
        let defines: String =
            numbers.iter().map(|(name, number)| format!("#define DX_{name} {number}\n")).collect();
        let registers = &self.body.function.registers;
        let mut fields: Vec<_> = self.state().collect();
        fields.sort_by_key(|reg| std::cmp::Reverse(registers[reg.0].bits()));
        let fields: String = fields
            .iter()
            .map(|reg| format!("    {} r{};\n", c_type(registers[reg.0]), reg.0))
            .collect();
        let scheduler = include_str!("scheduler.cl");
        format!(
            "{defines}{scheduler}\ntypedef struct {{\n    uint resume, wait, mask, word, from;\n{fields}}} State;\n"
        )
    }

    fn start(&self) -> Vec<String> {
        let layout = &self.body.program.layout;
        let mut lines = Vec::new();
        if layout.statics.is_empty() {
            lines.push("__global uchar* statics = 0;".to_owned());
        }
        match layout.shared_bytes {
            _ if self.body.program.can_declare_whole_shared(self.body.form) => {
                lines.extend(
                    ["#ifdef DX_WHOLE_SHARED", "__local uint4 shared[48 * 1024 / 16];", "#endif"]
                        .map(String::from),
                );
            }
            _ if self.body.program.shared_is_argument() => {}
            0 => lines.push("__local uint4* shared = 0;".to_owned()),
            bytes => lines.push(format!("__local uint4 shared[{}];", bytes.div_ceil(16))),
        }
        let axes = |function: &str| format!("{{{0}(0), {0}(1), {0}(2)}}", function);
        let size = self
            .info
            .block
            .map_or(axes("get_local_size"), |[x, y, z]| format!("{{{x}, {y}, {z}}}"));
        lines.extend([
            format!("Ids ids = {{{},", axes("get_local_id")),
            format!("           {},", axes("get_group_id")),
            format!("           {size},"),
            format!("           {}, 0}};", axes("get_num_groups")),
            "ids.number = (ids.thread[2] * ids.block_dim[1] + ids.thread[1]) * ids.block_dim[0] + ids.thread[0];".to_owned(),
            "Arguments block __attribute__((aligned(16))) = arguments;".to_owned(),
        ]);
        lines.extend(
            self.buffers()
                .map(|(i, slot)| format!("block.words[{}] += (ulong)buffer{i};", slot.offset / 8)),
        );
        lines
    }

    fn call(&self) -> String {
        let state = if self.body.form == Form::Loop { ", &state, frame" } else { "" };
        let buffers: String = self.buffers().map(|(i, _)| format!(", buffer{i}")).collect();
        format!(
            "body(&ids, (__local uchar*)shared, statics, (__private uchar*)&block{state}{buffers})"
        )
    }
}
