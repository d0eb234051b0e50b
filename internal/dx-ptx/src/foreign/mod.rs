//! PTX that another compiler made, such as nvcc.
//!
//! CUDA takes such text as it is. For OpenCL, [`adopt`] makes one of its kernels into a dx kernel.

mod expand;
mod outline;
mod rewrite;
mod scan;

use crate::error::{Error, Result};
use crate::ir::Module;
use crate::kernel::identifier;
use crate::passes::foreign::pack_arguments;
use crate::pipeline::{Context, Pipeline};
use crate::{KernelInfo, parse};
use outline::Outline;

/// A kernel that a module defines.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Entry {
    /// Its name in the PTX, which for C++ may be mangled.
    pub name: String,
    /// Its parameters, in order.
    pub params: Vec<Param>,
    /// The only block size that it may have, from `.reqntid`.
    pub block: Option<[usize; 3]>,
    /// The most threads that a block may have, from `.maxntid`.
    pub max_threads: Option<usize>,
}

/// A parameter of a kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Param {
    /// Its name in the PTX.
    pub name: String,
    /// Its size.
    pub bytes: usize,
    /// Its type as declared, without the dot, such as `u64` or `b8[24]`.
    pub ty: String,
}

/// The kernels of any valid PTX, in linear time. It does not read their instructions.
///
/// # Errors
///
/// [`Error::Syntax`] if the text cannot be split into functions and variables.
pub fn entries(text: &str) -> Result<Vec<Entry>> {
    Ok(Outline::of(text)?.entries)
}

/// One entry as a dx kernel, which [`opencl::lower`](crate::opencl::lower) takes.
///
/// `buffers` says of each parameter whether it is given a buffer, which may alias the others. The
/// parameter buffer is dx's header, and then each parameter on a multiple of 8. In the
/// [`KernelInfo`], `path` is the name in the PTX and `entry` that in the OpenCL C.
///
/// # Errors
///
/// Those of [`read`], and [`Error::Refused`] if the kernel does something that OpenCL C cannot
/// express.
pub fn adopt(text: &str, entry: &str, buffers: &[bool]) -> Result<(KernelInfo, Module)> {
    let mut module = read(text, entry, buffers)?;
    Pipeline::FOREIGN.run(&mut module, &mut Context::default())?;
    let info = module.functions.iter().find_map(|function| function.kernel.clone());
    Ok((info.unwrap_or_default(), module))
}

/// The module on which [`adopt`] runs [`Pipeline::FOREIGN`].
///
/// Only what the entry `name` needs is parsed, so that nothing in another kernel can stop it.
///
/// # Errors
///
/// [`Error::Syntax`] as for [`entries`]. [`Error::Refused`] if there is no such entry, if `buffers`
/// does not match its parameters, or if dx cannot parse its code.
pub fn read(text: &str, name: &str, buffers: &[bool]) -> Result<Module> {
    let outline = Outline::of(text)?;
    let missing = || Error::refused(name, "the PTX has no kernel of that name");
    let entry = outline.entries.iter().find(|entry| entry.name == name).ok_or_else(missing)?;
    let params = &entry.params;
    if params.len() != buffers.len() {
        let (takes, given) = (params.len(), buffers.len());
        return Err(Error::refused(
            name,
            format!("it takes {takes} arguments, and is given {given}"),
        ));
    }
    if let Some(i) = (0..params.len()).find(|&i| buffers[i] && params[i].bytes != 8) {
        let reason = format!("parameter {i} is a `{}`, which cannot be a buffer", params[i].ty);
        return Err(Error::refused(name, reason));
    }
    if !outline.has_64_bit_addresses {
        return Err(Error::refused(name, "its addresses have 32 bits; compile it for 64"));
    }

    let mut module = parse(&rewrite::module(&outline, name)).map_err(|error| {
        Error::refused(name, format!("dx cannot read it for OpenCL, at {error}"))
    })?;
    let index = module.symbols().function(name).ok_or_else(missing)?;
    let function = &mut module.functions[index];
    if function.blocks.is_empty() || !function.is_entry || function.params.len() != params.len() {
        return Err(missing());
    }
    let Some(slots) = pack_arguments::slots(function, buffers) else {
        return Err(Error::refused(name, "its parameters take over 64 KiB"));
    };
    function.kernel = Some(KernelInfo {
        path: name.to_owned(),
        // The `__` keeps it apart from OpenCL C's names.
        entry: format!("ptx__{}", identifier(name)),
        block: entry.block,
        is_unsafe: true,
        slots,
        parameters: params.iter().map(|param| (param.name.clone(), param.ty.clone())).collect(),
        ..KernelInfo::default()
    });
    module.foreign = true;
    Ok(module)
}
