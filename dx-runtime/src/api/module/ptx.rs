//! The kernels that dx-ptx finds in a module.

use std::sync::Arc;

use dx_std::Dim3;

use crate::driver::PtxSupport;
use crate::driver::code::{Code, Foreign, Source, numbers};
use crate::error::fail;
use crate::kernel::loaded::Loaded;
use crate::{Device, Error, ErrorKind, Function, Result};

/// The kernels of a file that dx made.
pub fn native(device: &Device, bytes: &[u8]) -> Result<Vec<Function>> {
    let file = Arc::new(dx_ptx::File::read(bytes).map_err(invalid)?);
    let describe = |(index, info): (usize, &dx_ptx::KernelInfo)| {
        let code = Code {
            name: info.path.as_str().into(),
            source: Source::File(file.clone(), index),
            slots: info.slots.clone().into(),
            block: info.block.map(dim),
            cuda_only: info.cuda_only,
            is_unsafe: info.is_unsafe,
            register_cap: None,
        };
        function(device, code)
    };
    Ok(file.kernels().iter().enumerate().map(describe).collect())
}

/// The kernels of PTX from another compiler.
pub fn foreign(device: &Device, bytes: &[u8]) -> Result<Vec<Function>> {
    let Ok(text) = str::from_utf8(bytes) else {
        fail!(InvalidModule, "it is not UTF-8 text, so it is no PTX; make it with `nvcc -ptx`");
    };
    if dx_ptx::File::read(bytes).is_ok() {
        fail!(InvalidModule, "dx made it, and its kernels take dx's header; use `Module::load`");
    }
    let module = Foreign::new(text).map_err(invalid)?;
    if module.entries.is_empty() {
        fail!(InvalidModule, "it has no `.entry`; mark a function as `__global__`");
    }
    let describe = |index| function(device, Code::foreign(&module, index));
    let functions: Vec<_> = (0..module.entries.len()).map(describe).collect();
    // Such a driver compiles the whole module for its first kernel, so its errors can come now.
    if device.context().capabilities.ptx == PtxSupport::Native {
        functions[0].loaded.general(device.context())?;
    }
    Ok(functions)
}

fn function(device: &Device, code: Code) -> Function {
    let number = numbers::of_name(&code.name);
    Function::new(device, Loaded::new(code, number))
}

fn dim([x, y, z]: [usize; 3]) -> Dim3 {
    Dim3::new(x, y, z)
}

fn invalid(error: dx_ptx::Error) -> Error {
    Error::new(ErrorKind::InvalidModule, error)
}
