//! OpenCL C 1.2 from the PTX of one kernel.
//!
//! Nearly every register is an unsigned integer, and every block a label. An address is an integer
//! too: a buffer's is the device's own, and the others carry their space in their top four bits.
//! The passes in `passes/opencl` give a kernel one of three [`Form`]s, and this module prints it.

mod arithmetic;
mod body;
mod collectives;
mod kernel;
mod layout;
mod loop_carried;
mod memory;
mod native;
mod needs;
mod nesting;
mod operands;
mod state;
mod target;
mod vector;
mod work_item_loops;

pub(crate) use layout::{SHARED_TAG, STATIC_TAG, TAG_SHIFT};
pub use needs::Needs;
pub use target::{Compiler, Division, Options, SubGroupFunctions, SubGroups, Target};

use dx_abi::Kind;

use crate::analysis::pointers::Spaces;
use crate::analysis::uniformity::{PanickedThreads, barriers_are_uniform};
use crate::error::{Error, Result};
use crate::ir::{BlockId, FuncId, Module, Op};
use crate::passes::opencl::Outcome;
use crate::pipeline::{Context, Pipeline};
use body::Body;
use layout::Layout;

/// The size of a spill buffer's head. That has a `uint` for each slot, which is not zero while the
/// slot is taken.
pub const SPILL_HEAD_BYTES: usize = 4096;

/// The words in a `ulong16`, which is the type of a short first argument of work-item loops. PoCL
/// allocates whenever a struct is set as an argument, and not for a vector.
pub const MIN_LAUNCH_WORDS: usize = 16;

/// How a kernel's barriers and warp collectives are expressed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// Each barrier is the device's own. Unless the target is NVIDIA, every work-item reaches all.
    NativeBarriers,
    /// A barrier state machine: a loop around one barrier. In each round, a thread runs to its next
    /// barrier or warp collective.
    StateMachine,
    /// One work-item loops over the threads of a whole block, so a launch has work-groups of one.
    /// It must be built with `DX_THREADS` defined as the most threads that a block will have.
    WorkItemLoops,
}

/// A kernel in OpenCL C.
///
/// It takes the parameter buffer by value, with offsets in place of addresses; then each of the
/// kernel's buffers; then those of `statics`, `shared` and `exchange` that it has, in that order.
///
/// Except for [`Target::Nvidia`], two more words follow the parameter buffer in the first argument.
/// One has the block's size as a `ushort4`. For a GPU the other has the grid's width in its high
/// half, and in its low half the block along x at which the NDRange starts.
///
/// With work-item loops that word has the address of the statics instead, and the argument is
/// padded to [`MIN_LAUNCH_WORDS`]. A device that has one address space for the host's, global and
/// private memory may also define these macros:
///
/// | Macro | Effect |
/// |---|---|
/// | `DX_HOST_STATICS` | The kernel reads its statics at that address, and takes no buffer for them |
/// | `DX_SPILL_SLOTS`, `DX_SPILL_BYTES` | The threads' state is not on the stack but in a last argument: a buffer of [`SPILL_HEAD_BYTES`] zeros, and then that many slots of that size |
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Lowered {
    /// The program, whose kernel has the name of the entry.
    pub source: String,
    /// The form that the target needs for it.
    pub form: Form,
    /// The contents of a read-only buffer.
    pub statics: Option<Vec<u8>>,
    /// Local memory of this many bytes, plus those of the dynamic shared array.
    pub shared: Option<usize>,
    /// NVIDIA's driver keeps a few bytes of local memory back from arguments. If this is true, a
    /// build with `DX_WHOLE_SHARED` defined declares all 48 KiB itself, and takes no `shared`.
    pub whole_shared: bool,
    /// Local memory of this many bytes for each thread of the block, rounded up to whole warps.
    pub exchange: Option<usize>,
    /// The local memory that it declares to schedule its threads.
    pub scheduler_bytes: usize,
    /// The stack that work-item loops take for each thread.
    pub private_bytes: usize,
    /// What the device must support.
    pub needs: Needs,
}

/// What all the functions of one program share.
struct Program<'a> {
    module: &'a Module,
    spaces: Spaces,
    layout: Layout,
    target: Target,
    options: Options,
}

impl Program<'_> {
    fn shared_is_argument(&self) -> bool {
        // PoCL gives each group its own copy of a declared array only in the kernel function. One
        // that is not inlined would share a single copy with all groups.
        self.layout.has_dynamic_shared || self.target == Target::Cpu && self.layout.has_shared()
    }
}

impl Module {
    /// Has OpenCL C take this word of the header as it is, with no buffer to add it to.
    pub fn pass_as_number(&mut self, offset: usize) {
        let kernels = self.functions.iter_mut().filter_map(|function| function.kernel.as_mut());
        let slots = kernels.flat_map(|kernel| &mut kernel.slots);
        for slot in slots.filter(|slot| usize::from(slot.offset) == offset) {
            slot.kind = Kind::Value;
        }
    }
}

/// Lowers a module that has one kernel, as those of [`File::module`](crate::File::module),
/// [`Compiled::kernel_ptx`](crate::Compiled::kernel_ptx) and [`adopt`](crate::foreign::adopt) do.
///
/// # Errors
///
/// [`Error::Refused`] if the kernel has an instruction with no form in OpenCL C, or is past a limit
/// of the target. Another variant if the module is invalid or does not hold exactly one kernel.
pub fn lower(module: &Module, target: Target, options: Options) -> Result<Lowered> {
    if module.kernels().len() != 1 {
        return Err(Error::Unexpected("a module to lower must hold one dx kernel".to_owned()));
    }
    let mut module = module.clone();
    if !module.is_answered {
        Pipeline::FOR_DEVICE.run(&mut module, &mut Context::default())?;
    }
    let index = module.kernels()[0];
    let mut needs = Needs::of(&module);
    let (form, outcome) = give_form(&mut module, index, target, options)?;
    let (module, entry) = (&module, &module.functions[index]);
    if options.compiler == Compiler::Llvmpipe {
        nesting::refuse_deep(module, entry)?;
    }
    let layout = Layout::of(module, entry.kernel.as_ref().map_or("", |kernel| &kernel.path))?;
    let program = Program { module, spaces: Spaces::of(module), layout, target, options };
    let kernel = kernel::Kernel::new(&program, entry, form, &outcome);
    needs.sub_groups = kernel.sub_groups().is_some();
    needs.whole_warps = outcome.linearised.as_ref().is_some_and(|it| it.assumes_whole_warps);

    let helpers = || module.functions.iter().filter(|function| !function.is_entry);
    let mut source = kernel::preamble(&program, &needs);
    for helper in helpers() {
        source += &format!("{};\n", body::signature(&program, helper));
    }
    for helper in helpers() {
        let body = Body::new(&program, helper, &Outcome::default()).text(BlockId::ENTRY)?;
        source += &format!("\n{}\n{body}", body::signature(&program, helper));
    }
    let (text, private_bytes) = match form {
        Form::WorkItemLoops => work_item_loops::text(&kernel)?,
        Form::NativeBarriers | Form::StateMachine => (kernel.text()?, 0),
    };
    source += &text;

    Ok(Lowered {
        source,
        form,
        shared: program.shared_is_argument().then_some(program.layout.shared_bytes as usize),
        whole_shared: kernel.can_declare_whole_shared(),
        exchange: kernel.exchange_bytes(),
        scheduler_bytes: kernel.scheduler_bytes(),
        private_bytes,
        statics: (!program.layout.statics.is_empty()).then(|| program.layout.statics.clone()),
        needs,
    })
}

/// Runs the passes for the fastest form that the target can have.
fn give_form(
    module: &mut Module,
    entry: FuncId,
    target: Target,
    options: Options,
) -> Result<(Form, Outcome)> {
    let mut context = Context::default();
    context.may_assume_whole_warps = options.may_assume_whole_warps;
    let form = if target == Target::Cpu {
        Pipeline::WORK_ITEM_LOOPS.run(module, &mut context)?;
        Form::WorkItemLoops
    } else if target == Target::Nvidia || all_reach_each_barrier(module, entry) {
        Pipeline::KEEP_BARRIERS.run(module, &mut context)?;
        Form::NativeBarriers
    } else {
        Pipeline::NATIVE_BARRIERS.run(module, &mut context)?;
        if context.outcome.linearised.is_some() {
            Form::NativeBarriers
        } else {
            Pipeline::STATE_MACHINE.run(module, &mut context)?;
            Form::StateMachine
        }
    };
    Ok((form, context.outcome))
}

/// Whether the kernel has no warp collective or vote, and no thread can skip a barrier that
/// another reaches.
fn all_reach_each_barrier(module: &Module, entry: FuncId) -> bool {
    let function = &module.functions[entry];
    let has = |test: fn(&Op) -> bool| function.instructions().any(|it| test(&it.op));
    if has(Op::is_warp_collective) || has(|op| matches!(op, Op::Vote(_))) {
        return false;
    }
    if !has(Op::is_barrier) {
        return true;
    }
    let mut function = function.clone();
    function.split_after(Op::is_barrier);
    barriers_are_uniform(&function, PanickedThreads::AreAwaited)
}
