//! OpenCL C 1.2 from the PTX of one kernel.
//!
//! Nearly every register is an unsigned integer, and every block a label. An address is an integer
//! too: a buffer's is the device's own, and the others carry their space in their top four bits.

mod arithmetic;
mod block;
mod body;
mod carried;
mod gang;
mod kernel;
mod layout;
mod memory;
mod needs;
mod waits;

pub(crate) use layout::{SHARED_TAG, STATIC_TAG, TAG_SHIFT};
pub use needs::Needs;

use dx_abi::Kind;

use crate::analysis::pointers::Spaces;
use crate::analysis::uniformity::{Panics, barriers_are_uniform};
use crate::error::{Error, Result};
use crate::ir::{Function, Module, Op};
use crate::pipeline::{Context, Pipeline};
use body::Body;
use layout::Layout;

/// The sort of device to lower for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    /// A processor whose driver compiles with Clang, as PoCL does.
    Cpu,
    /// Any GPU.
    Gpu,
    /// NVIDIA's driver, which takes inline PTX.
    Nvidia,
    /// NVIDIA's driver, used as any GPU's but for its fences.
    NvidiaAsGpu,
}

impl Target {
    /// Whether NVIDIA's compiler builds it.
    pub fn is_nvidia(self) -> bool {
        matches!(self, Self::Nvidia | Self::NvidiaAsGpu)
    }
}

/// How a kernel's waits are expressed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// Each barrier is the device's own.
    Straight,
    /// A loop around one barrier, in which each thread runs from one wait to its next.
    Loop,
    /// One work-item runs a whole block, so a launch has groups of one. It must be built with
    /// `DX_THREADS` defined as the most threads that a block will have.
    Block,
}

/// A kernel in OpenCL C.
///
/// It takes the block of arguments by value, with offsets in place of addresses; then each of the
/// block's buffers; then those of `statics`, `shared` and `exchange` that it has, in that order.
/// The block form ends with the block's size, as a `ushort4`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Lowered {
    /// The program, whose kernel has the name of the entry.
    pub source: String,
    /// The form that the target needs for it.
    pub form: Form,
    /// The contents of a read-only buffer.
    pub statics: Option<Vec<u8>>,
    /// Local memory of this many bytes, plus those of the launch-sized array.
    pub shared: Option<usize>,
    /// NVIDIA's driver keeps a few bytes of local memory back from arguments. If this is true, a
    /// build with `DX_WHOLE_SHARED` defined declares all 48 KiB itself, and takes no `shared`.
    pub whole_shared: bool,
    /// Local memory of this many bytes for each thread of the block.
    pub exchange: Option<usize>,
    /// The stack that the block form takes for each thread.
    pub private_bytes: usize,
    /// What the device must support.
    pub needs: Needs,
}

impl Lowered {
    /// The local memory that the loop form declares for itself: two `Round`s, and some padding.
    pub fn scheduler_bytes(&self) -> usize {
        if self.form == Form::Loop { 32 } else { 0 }
    }
}

/// What all the functions of one program share.
struct Program<'a> {
    module: &'a Module,
    spaces: Spaces,
    layout: Layout,
    target: Target,
}

impl Program<'_> {
    fn can_declare_whole_shared(&self, form: Form) -> bool {
        self.layout.has_launch_sized && self.target.is_nvidia() && form == Form::Straight
    }

    fn shared_is_argument(&self) -> bool {
        // PoCL gives each group its own copy of a declared array only in the kernel function. One
        // that is not inlined would share a single copy with all groups.
        self.layout.has_launch_sized || self.target == Target::Cpu && self.layout.has_shared()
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
pub fn lower(module: &Module, target: Target) -> Result<Lowered> {
    let [index] = module.kernels()[..] else {
        return Err(Error::Unexpected("a module to lower must hold one dx kernel".to_owned()));
    };
    let mut entry = module.functions[index].clone();
    if target == Target::Cpu && gang::may_suit(&entry) {
        let mut copy = module.clone();
        Pipeline::VECTORISE.run(&mut copy, &mut Context::default())?;
        entry = copy.functions.swap_remove(index);
    }
    entry.split_after(Op::is_collective);
    let form = form(&entry, target);
    let layout = Layout::of(module, entry.kernel.as_ref().map_or("", |kernel| &kernel.path))?;
    let program = Program { module, spaces: Spaces::of(module), layout, target };
    let needs = Needs::of(module);

    let helpers = || module.functions.iter().filter(|function| !function.is_entry);
    let mut source = kernel::preamble(&program, &needs);
    for helper in helpers() {
        source += &format!("{};\n", body::signature(&program, helper));
    }
    for helper in helpers() {
        let body = Body::new(&program, helper, Form::Straight).text(&[], &[])?;
        source += &format!("\n{}\n{body}", body::signature(&program, helper));
    }
    let kernel = kernel::Kernel::new(&program, &entry, form);
    let (text, private_bytes) = match form {
        Form::Block => block::text(&kernel)?,
        Form::Straight | Form::Loop => (kernel.text()?, 0),
    };
    source += &text;

    Ok(Lowered {
        source,
        form,
        shared: program.shared_is_argument().then_some(program.layout.shared_bytes as usize),
        whole_shared: program.can_declare_whole_shared(form),
        exchange: kernel.exchanges().then_some(waits::EXCHANGE_BYTES),
        private_bytes,
        statics: Some(program.layout.statics.clone()).filter(|bytes| !bytes.is_empty()),
        needs,
    })
}

fn form(entry: &Function, target: Target) -> Form {
    let has = |test: fn(&Op) -> bool| entry.instructions().any(|instruction| test(&instruction.op));
    let straight = match target {
        Target::Cpu => return Form::Block,
        Target::Nvidia => true,
        _ if has(Op::is_warp) => false,
        _ if !has(Op::is_barrier) => true,
        Target::Gpu | Target::NvidiaAsGpu => barriers_are_uniform(entry, Panics::AreMissed),
    };
    if straight { Form::Straight } else { Form::Loop }
}
