//! The text around the bodies: the preamble, the kernel function, and a thread's state.

use std::mem::offset_of;

use dx_abi::{Cause, Fault, Header};

use super::body::{Body, CONTEXT, Prologue, private_array};
use super::operands::c_type;
use super::{Form, MIN_LAUNCH_WORDS, Needs, Program};
use crate::error::Result;
use crate::ir::{Frame, Function, Reg};
use crate::{KernelInfo, Slot};

/// The further parameters of the body in a form that suspends threads.
pub const STATE: &str = ", State* restrict state, __private uchar* frame";

/// The extensions, the prelude and the constants.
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
    pub body: Body<'a>,
    pub info: KernelInfo,
}

impl<'a> Kernel<'a> {
    pub(super) fn new(program: &'a Program<'a>, entry: &'a Function, form: Form) -> Self {
        Self {
            body: Body::new(program, entry, form),
            info: entry.kernel.clone().unwrap_or_default(),
        }
    }

    /// Whether its warp collectives go through local memory.
    pub fn exchanges(&self) -> bool {
        self.body.form == Form::StateMachine && self.has_warps()
    }

    fn has_warps(&self) -> bool {
        self.body.function.instructions().any(|instruction| instruction.op.is_warp_collective())
    }

    /// The registers that are fields of a thread's `State`.
    pub fn state(&self) -> impl Iterator<Item = Reg> {
        self.body.in_state.keys().filter(|&reg| self.body.in_state[reg])
    }

    fn buffers(&self) -> impl Iterator<Item = (usize, &Slot)> {
        self.info.slots.iter().enumerate().filter(|(_, slot)| slot.is_buffer())
    }

    /// The buffers, as the last parameters of a function.
    pub fn buffer_params(&self) -> String {
        let param = |(i, slot): (usize, &Slot)| {
            if slot.is_read_only() {
                format!(",\n    const __global uchar* restrict buffer{i}")
            } else {
                format!(",\n    __global uchar* buffer{i}")
            }
        };
        self.buffers().map(param).collect()
    }

    /// The buffers, as the last arguments of a call.
    pub fn buffer_args(&self) -> String {
        self.buffers().map(|(i, _)| format!(", buffer{i}")).collect()
    }

    /// The start of a function that runs the entry's code, with these further parameters.
    pub fn signature(&self, function: &str, params: &str) -> String {
        let block = self.body.function.params[0];
        format!(
            "\nDX_INLINE {function}({CONTEXT},\n    __private uchar* v{block}{params}{})\n",
            self.buffer_params()
        )
    }

    /// The OpenCL C of a kernel with native barriers, or with the state machine.
    pub fn text(&self) -> Result<String> {
        let is_state_machine = self.body.form == Form::StateMachine;
        let mut text = self.types();
        if is_state_machine {
            text += include_str!("state_machine.cl");
        }
        text += &self.signature("void body", if is_state_machine { STATE } else { "" });
        text += &self.body.text(&Prologue::default())?;
        text += "\n";
        if let Some([x, y, z]) = self.info.block {
            text += &format!("__attribute__((reqd_work_group_size({x}, {y}, {z})))\n");
        }
        let call = |state| {
            format!(
                "body(&ids, (__local uchar*)shared, statics, (__private uchar*)&block{state}{})",
                self.buffer_args()
            )
        };
        let Frame { size, align, .. } = self.body.function.frame();
        let run = if is_state_machine {
            format!(
                "    {}\n#define DX_STEP {}\n{}",
                private_array("frame", size, align),
                call(", &state, frame"),
                include_str!("state_machine_loop.cl")
            )
        } else {
            format!("    {};\n", call(""))
        };
        Ok(text + &self.entry(&run))
    }

    /// The `__kernel` function, which ends with the lines `run`.
    pub fn entry(&self, run: &str) -> String {
        let layout = &self.body.program.layout;
        let whole = self.body.program.can_declare_whole_shared(self.body.form);
        let has_loops = self.body.form == Form::WorkItemLoops;
        let has_statics = !layout.statics.is_empty();
        let optional = [
            (has_statics && !has_loops, ",\n    __global uchar* statics"),
            (
                has_statics && has_loops,
                "\n#ifndef DX_HOST_STATICS\n    , __global uchar* statics\n#endif\n",
            ),
            (self.body.program.shared_is_argument() && !whole, ",\n    __local uint4* shared"),
            (self.exchanges(), ",\n    __local Post* posts"),
            (whole, "\n#ifndef DX_WHOLE_SHARED\n    , __local uint4* shared\n#endif\n"),
            (has_loops, " DX_SPILL_PARAM"),
        ];
        let optional: String =
            optional.iter().filter(|(has, _)| *has).map(|(_, param)| *param).collect();
        let (first, unpack) = if !has_loops {
            ("Arguments arguments", None)
        } else if self.parameter_words() + 2 > MIN_LAUNCH_WORDS as u64 {
            ("Launch launch", None)
        } else {
            ("ulong16 words", Some("Launch launch = (ShortLaunch){words}.launch;".to_owned()))
        };
        let lines = unpack.into_iter().chain(self.start());
        let lines: String = lines.map(|line| format!("    {line}\n")).collect();
        format!(
            "__kernel void {}({first}{}{optional})\n{{\n{lines}{run}}}\n",
            self.info.entry,
            self.buffer_params()
        )
    }

    fn parameter_words(&self) -> u64 {
        let function = self.body.function;
        function.variables[function.params[0]].size.div_ceil(8)
    }

    /// The types of the parameter buffer and, in a form that suspends threads, of a thread's
    /// `State`.
    pub fn types(&self) -> String {
        let words = self.parameter_words();
        let arguments = format!("typedef struct {{ ulong words[{words}]; }} Arguments;\n");
        if self.body.form == Form::NativeBarriers {
            return arguments;
        }
        let numbers = [
            ("WARPS", self.has_warps().into()),
            ("HEADER_CLAIM", offset_of!(Header, claim) / 8),
            ("HEADER_FAULT", offset_of!(Header, fault) / 8),
            ("HEADER_KERNEL", offset_of!(Header, kernel) / 8),
            ("FAULT_RAISED", offset_of!(Fault, raised) / 4),
            ("FAULT_CAUSE", offset_of!(Fault, cause) / 4),
            ("FAULT_KERNEL", offset_of!(Fault, kernel) / 4),
            ("FAULT_BLOCK", offset_of!(Fault, block) / 4),
            ("FAULT_THREAD", offset_of!(Fault, thread) / 4),
            ("DEADLOCK", Cause::Deadlock as usize),
        ];
        let defines: String =
            numbers.iter().map(|(name, number)| format!("#define DX_{name} {number}\n")).collect();
        let registers = &self.body.function.registers;
        let mut fields: Vec<_> = self.state().collect();
        fields.sort_by_key(|reg| std::cmp::Reverse(registers[*reg].bits()));
        let fields: String = fields
            .iter()
            .map(|reg| format!("    {} r{};\n", c_type(registers[*reg]), reg))
            .collect();
        let scheduler = include_str!("scheduler.cl");
        format!(
            "{arguments}{defines}{scheduler}\ntypedef struct {{\n    uint resume, wait, mask, word, from;\n{fields}}} State;\n"
        )
    }

    /// The kernel function's first lines, which set up its memory, its indices and the parameter
    /// buffer.
    fn start(&self) -> Vec<String> {
        let layout = &self.body.program.layout;
        let has_loops = self.body.form == Form::WorkItemLoops;
        let mut lines = Vec::new();
        if layout.statics.is_empty() {
            lines.push("__global uchar* statics = 0;".to_owned());
        } else if has_loops {
            let statics = "__global uchar* statics = (__global uchar*)launch.statics;";
            lines.extend(["#ifdef DX_HOST_STATICS", statics, "#endif"].map(String::from));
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
        let size = match self.info.block {
            Some([x, y, z]) => format!("{{{x}, {y}, {z}}}"),
            None if has_loops => "{launch.size.x, launch.size.y, launch.size.z}".to_owned(),
            None => axes("get_local_size"),
        };
        let arguments = if has_loops { "launch.arguments" } else { "arguments" };
        lines.extend([
            format!("Ids ids = {{{},", axes("get_local_id")),
            format!("           {},", axes("get_group_id")),
            format!("           {size},"),
            format!("           {}, 0}};", axes("get_num_groups")),
            "ids.number = (ids.thread[2] * ids.block_dim[1] + ids.thread[1]) * ids.block_dim[0] + ids.thread[0];".to_owned(),
            format!("Arguments block __attribute__((aligned(16))) = {arguments};"),
        ]);
        lines.extend(
            self.buffers()
                .map(|(i, slot)| format!("block.words[{}] += (ulong)buffer{i};", slot.offset / 8)),
        );
        lines
    }
}
