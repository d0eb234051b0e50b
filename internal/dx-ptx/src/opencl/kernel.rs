//! The text around the bodies: the preamble, the kernel function, and a thread's state.

use std::mem::offset_of;

use dx_abi::{Cause, Fault, Header};

use super::body::{Body, CONTEXT, private_array};
use super::{
    Compiler, Division, Form, MIN_LAUNCH_WORDS, Needs, Program, SubGroupFunctions, SubGroups,
    Target, state,
};
use crate::error::Result;
use crate::ir::{BlockId, Frame, Function, Op, Voters};
use crate::passes::opencl::Outcome;
use crate::passes::opencl::split_at_barriers::Wait;
use crate::{KernelInfo, Slot};

/// The further parameters of the body in a form that suspends threads.
pub const STATE: &str = ", State* restrict state, __private uchar* frame";

/// The extensions, the prelude and the constants.
pub fn preamble(program: &Program<'_>, needs: &Needs) -> String {
    let division = if needs.f32_division { program.options.division } else { Division::Native };
    let extensions = [
        (needs.f64 || division == Division::ThroughF64, "cl_khr_fp64"),
        (needs.atomics64, "cl_khr_int64_base_atomics"),
        (needs.atomics64, "cl_khr_int64_extended_atomics"),
    ];
    let pragmas = extensions
        .iter()
        .filter(|(needed, _)| *needed)
        .map(|(_, name)| format!("#pragma OPENCL EXTENSION {name} : enable\n"));
    let mut text = pragmas.collect::<String>();
    if program.target.is_nvidia() {
        text += "#define DX_NVIDIA\n";
    }
    text += include_str!("prelude.cl");
    text += match division {
        Division::Native => "",
        Division::ThroughF64 => include_str!("division_f64.cl"),
        Division::Software => include_str!("division.cl"),
    };
    text += "\n// The kernel.\n";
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
    pub outcome: &'a Outcome,
    form: Form,
}

impl<'a> Kernel<'a> {
    pub(super) fn new(
        program: &'a Program<'a>,
        entry: &'a Function,
        form: Form,
        outcome: &'a Outcome,
    ) -> Self {
        let info = entry.kernel.clone().unwrap_or_default();
        Self { body: Body::new(program, entry, outcome), info, outcome, form }
    }

    fn has(&self, test: impl Fn(&Op) -> bool) -> bool {
        self.body.function.instructions().any(|instruction| test(&instruction.op))
    }

    /// Whether it returns to its scheduler at a warp collective.
    fn suspends_warps(&self) -> bool {
        let mut suspensions = self.outcome.resumable.iter().flat_map(|split| &split.suspensions);
        suspensions.any(|suspension| suspension.wait != Wait::Barrier)
    }

    /// Whether it uses the functions of `team.cl`.
    fn has_team(&self) -> bool {
        self.outcome.linearised.is_some()
    }

    /// The sub-groups that run its warp collectives.
    pub fn sub_groups(&self) -> Option<SubGroups> {
        self.body
            .program
            .options
            .sub_groups
            .filter(|_| self.has_team() && self.has(Op::is_warp_collective))
    }

    /// The bytes of local memory that each thread needs for its warp collectives: two words of
    /// `team.cl`, or two `Post`s of `state_machine.cl`.
    pub fn exchange_bytes(&self) -> Option<usize> {
        if self.form == Form::StateMachine {
            return self.suspends_warps().then_some(24);
        }
        let exchanges = self.has(|op| matches!(op, Op::Shuffle | Op::Ballot));
        (self.has_team() && self.sub_groups().is_none() && exchanges).then_some(8)
    }

    /// The bytes of local memory for the state machine's two `Round`s or for the votes of
    /// `team.cl`, with padding.
    pub fn scheduler_bytes(&self) -> usize {
        let votes_in_memory = |op: &Op| match op {
            Op::Vote(voters) => *voters == Voters::Block || self.sub_groups().is_none(),
            _ => false,
        };
        match self.form {
            Form::StateMachine => 32,
            _ if self.has_team() && self.has(votes_in_memory) => 16,
            _ => 0,
        }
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
        let parameters = self.body.function.params[0];
        format!(
            "\nDX_INLINE {function}({CONTEXT},\n    __private uchar* v{parameters}{params}{})\n",
            self.buffer_params()
        )
    }

    /// The OpenCL C of a kernel with native barriers, or with the state machine.
    pub fn text(&self) -> Result<String> {
        let call = |more| {
            let buffers = self.buffer_args();
            format!(
                "body(&ids, (__local uchar*)shared, statics, \
                 (__private uchar*)&block{more}{buffers})"
            )
        };
        let mut text = self.types();
        let (params, run) = if self.form == Form::StateMachine {
            text += include_str!("state_machine.cl");
            let Frame { size, align, .. } = self.body.function.frame();
            let (frame, step) = (private_array("frame", size, align), call(", &state, frame"));
            (
                STATE,
                format!(
                    "    {frame}\n#define DX_STEP {step}\n{}",
                    include_str!("state_machine_loop.cl")
                ),
            )
        } else if self.has_team() {
            text += &self.team_definitions();
            let votes =
                if self.scheduler_bytes() == 0 { "uint* votes = 0" } else { "uint votes[2]" };
            let words =
                if self.exchange_bytes().is_some() { "(__local uint*)exchange" } else { "0" };
            let team = format!("    __local {votes};\n    Team team = {{votes, {words}, 0}};\n");
            (", Team* team", format!("{team}    {};\n", call(", &team")))
        } else {
            ("", format!("    {};\n", call("")))
        };
        text += &self.signature("void body", params);
        text += &self.body.text(BlockId::ENTRY)?;
        text += "\n";
        if let Some([x, y, z]) = self.info.block {
            let [x, y, z] = if self.sub_groups().is_some() { [x * y * z, 1, 1] } else { [x, y, z] };
            text += &format!("__attribute__((reqd_work_group_size({x}, {y}, {z})))\n");
        }
        if self.sub_groups().is_some_and(|sub_groups| sub_groups.can_require_32) {
            text += "__attribute__((intel_reqd_sub_group_size(32)))\n";
        }
        let check = if self.has_loop_limit() { include_str!("loop_limit.cl") } else { "" };
        Ok(text + &self.entry(&(run + check)))
    }

    fn team_definitions(&self) -> String {
        let family = match self.sub_groups().map(|sub_groups| sub_groups.functions) {
            None => return include_str!("team.cl").to_owned(),
            Some(SubGroupFunctions::Khronos) => "KHRONOS",
            Some(SubGroupFunctions::Intel) => "INTEL",
            Some(SubGroupFunctions::Amd) => "AMD",
        };
        format!(
            "#define DX_SUB_GROUPS\n#define DX_{family}_SUB_GROUPS\n{}",
            include_str!("team.cl")
        )
    }

    /// Whether the kernel's dynamic shared memory may be all that a block has on NVIDIA's GPUs, as
    /// it needs none to vote or to schedule threads.
    pub fn can_declare_whole_shared(&self) -> bool {
        let Program { layout, target, .. } = self.body.program;
        let has_own_use = self.form != Form::NativeBarriers || self.outcome.linearised.is_some();
        layout.has_dynamic_shared && target.is_nvidia() && !has_own_use
    }

    /// The `__kernel` function, which ends with the lines `run`.
    pub fn entry(&self, run: &str) -> String {
        let layout = &self.body.program.layout;
        let whole = self.can_declare_whole_shared();
        let has_loops = self.form == Form::WorkItemLoops;
        let has_statics = !layout.statics.is_empty();
        let optional = [
            (has_statics && !has_loops, ",\n    __global uchar* statics"),
            (
                has_statics && has_loops,
                "\n#ifndef DX_HOST_STATICS\n    , __global uchar* statics\n#endif\n",
            ),
            (self.body.program.shared_is_argument() && !whole, ",\n    __local uint4* shared"),
            (whole, "\n#ifndef DX_WHOLE_SHARED\n    , __local uint4* shared\n#endif\n"),
            (self.exchange_bytes().is_some(), ",\n    __local uint4* exchange"),
            (has_loops, " DX_SPILL_PARAM"),
        ];
        let optional: String =
            optional.iter().filter(|(has, _)| *has).map(|(_, param)| *param).collect();
        let (first, unpack) = if self.body.program.target == Target::Nvidia {
            ("Arguments arguments", None)
        } else if !has_loops || self.parameter_words() + 2 > MIN_LAUNCH_WORDS as u64 {
            ("Launch launch", None)
        } else {
            ("ulong16 words", Some("Launch launch = (ShortLaunch){words}.launch;".to_owned()))
        };
        let lines = unpack.into_iter().chain(self.start());
        let lines: String = lines.map(|line| format!("    {line}\n")).collect();
        // Intel's vectoriser for CPUs is slow and miscompiles barriers. This turns it off, but its
        // sub-groups are made of it.
        let hint = match self.sub_groups() {
            None => "#ifdef DX_ON_CPU\n__attribute__((vec_type_hint(uint4)))\n#endif\n",
            Some(_) => "",
        };
        format!(
            "{hint}__kernel void {}({first}{}{optional})\n{{\n{lines}{run}}}\n",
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
        let mut arguments = format!("typedef struct {{ ulong words[{words}]; }} Arguments;\n");
        if self.body.program.target.is_portable_gpu() {
            arguments += "typedef struct { Arguments arguments; ushort4 size; \
                          uint first_block, grid_width; } Launch;\n";
        }
        if self.outcome.resumable.is_none() && !self.has_loop_limit() {
            return arguments;
        }
        let numbers = [
            ("WARPS", self.suspends_warps().into()),
            ("HEADER_CLAIM", offset_of!(Header, claim) / 8),
            ("HEADER_FAULT", offset_of!(Header, fault) / 8),
            ("HEADER_KERNEL", offset_of!(Header, kernel) / 8),
            ("FAULT_RAISED", offset_of!(Fault, raised) / 4),
            ("FAULT_CAUSE", offset_of!(Fault, cause) / 4),
            ("FAULT_KERNEL", offset_of!(Fault, kernel) / 4),
            ("FAULT_BLOCK", offset_of!(Fault, block) / 4),
            ("FAULT_THREAD", offset_of!(Fault, thread) / 4),
            ("DEADLOCK", Cause::Deadlock as usize),
            ("LOOP_LIMIT", Cause::LoopLimit as usize),
        ];
        let defines: String =
            numbers.iter().map(|(name, number)| format!("#define DX_{name} {number}\n")).collect();
        let mut text = arguments + &defines + include_str!("report.cl");
        if let Some(split) = &self.outcome.resumable {
            text += include_str!("scheduler.cl");
            text += &state::of_thread(&self.body, split);
        }
        text
    }

    fn has_loop_limit(&self) -> bool {
        self.body.program.options.compiler == Compiler::Llvmpipe
    }

    /// The kernel function's first lines, which set up its memory, its indices and the parameter
    /// buffer.
    fn start(&self) -> Vec<String> {
        let layout = &self.body.program.layout;
        let has_loops = self.form == Form::WorkItemLoops;
        let mut lines = Vec::new();
        if layout.statics.is_empty() {
            lines.push("__global uchar* statics = 0;".to_owned());
        } else if has_loops {
            let statics = "__global uchar* statics = (__global uchar*)launch.statics;";
            lines.extend(["#ifdef DX_HOST_STATICS", statics, "#endif"].map(String::from));
        }
        match layout.shared_bytes {
            _ if self.can_declare_whole_shared() => {
                lines.extend(
                    ["#ifdef DX_WHOLE_SHARED", "__local uint4 shared[48 * 1024 / 16];", "#endif"]
                        .map(String::from),
                );
            }
            _ if self.body.program.shared_is_argument() => {}
            0 => lines.push("__local uint4* shared = 0;".to_owned()),
            bytes => lines.push(format!("__local uint4 shared[{}];", bytes.div_ceil(16))),
        }
        lines.extend(self.indices());
        let launch = if self.body.program.target == Target::Nvidia { "" } else { "launch." };
        lines.push(format!("Arguments block __attribute__((aligned(16))) = {launch}arguments;"));
        lines.extend(
            self.buffers()
                .map(|(i, slot)| format!("block.words[{}] += (ulong)buffer{i};", slot.offset / 8)),
        );
        lines
    }

    /// The lines that define `ids`.
    fn indices(&self) -> Vec<String> {
        let axes = |function: &str| format!("{{{function}(0), {function}(1), {function}(2)}}");
        let has_other_shape = self.form == Form::WorkItemLoops || self.sub_groups().is_some();
        let size = match self.info.block {
            Some([x, y, z]) => format!("{{{x}, {y}, {z}}}"),
            None if has_other_shape => "{launch.size.x, launch.size.y, launch.size.z}".to_owned(),
            None => axes("get_local_size"),
        };
        let mut lines = vec![
            format!("Ids ids = {{{},", axes("get_local_id")),
            format!("           {},", axes("get_group_id")),
            format!("           {size},"),
            format!("           {}, 0}};", axes("get_num_groups")),
        ];
        let more: &[&str] = match self.sub_groups() {
            // OpenCL does not say which work-items make a sub-group, so threads are numbered by
            // their sub-groups.
            Some(_) => &[
                "ids.number = get_sub_group_id() * get_max_sub_group_size() \
                 + get_sub_group_local_id();",
                "ids.thread[0] = ids.number % ids.block_dim[0];",
                "ids.thread[1] = ids.number / ids.block_dim[0] % ids.block_dim[1];",
                "ids.thread[2] = ids.number / ids.block_dim[0] / ids.block_dim[1];",
            ],
            None => &["ids.number = (ids.thread[2] * ids.block_dim[1] + ids.thread[1]) \
                 * ids.block_dim[0] + ids.thread[0];"],
        };
        lines.extend(more.iter().map(|&line| line.to_owned()));
        if !self.body.program.target.is_nvidia() {
            lines.push("ids.zero = launch.size.w;".to_owned());
        }
        if self.body.program.target.is_portable_gpu() {
            lines.extend(
                ["ids.block[0] += launch.first_block;", "ids.grid_dim[0] = launch.grid_width;"]
                    .map(String::from),
            );
        }
        lines
    }
}
