//! Compiling a crate's kernels, at build time.

use std::collections::BTreeSet;

use crate::error::Result;
use crate::ir::{Module, Symbols};
use crate::loops::LoopReport;
use crate::passes::workarounds::spill_constants;
use crate::pipeline::{Context, Pipeline};
use crate::{Facts, KernelInfo, file, parse};

/// A crate's kernels, ready for CUDA or for lowering to OpenCL C.
#[derive(Default)]
pub struct Compiled {
    module: Module,
    symbols: Symbols,
    loops: Vec<(String, LoopReport)>,
}

/// Resolves dx-std's markers in LLVM's PTX, optimises it, and refuses what cannot run exactly.
///
/// # Errors
///
/// [`Error::Refused`](crate::Error::Refused) if a kernel cannot run exactly or is past a limit.
/// Another variant if the PTX does not parse, is invalid, or lacks dx-std's records.
pub fn compile(ptx: &str, facts: &Facts) -> Result<Compiled> {
    let mut module = parse(ptx)?;
    Pipeline::BUILD.run(&mut module, &mut Context::for_build(facts))?;
    Ok(Compiled { symbols: module.symbols(), module, loops: facts.loops.clone() })
}

impl Compiled {
    /// Sets the `.target` and the `.version` of the PTX, as [`Module::retarget`] does.
    pub fn retarget(&mut self, arch: crate::Arch) {
        self.module.retarget(arch);
    }

    /// Every instance of every kernel.
    pub fn kernels(&self) -> impl Iterator<Item = &KernelInfo> {
        self.module.functions.iter().filter_map(|function| function.kernel.as_ref())
    }

    /// The kernel's loops, in the order of their source lines.
    pub fn loops(&self, kernel: &KernelInfo) -> BTreeSet<&LoopReport> {
        let entry = self.symbols.function(&kernel.entry);
        let symbol = entry.and_then(|entry| self.module.functions[entry].symbol.as_deref());
        let own = self.loops.iter().filter(|(function, _)| Some(function.as_str()) == symbol);
        own.map(|(_, report)| report).collect()
    }

    /// The stored [`File`](crate::File): one module with all the kernels. If their constants do not
    /// fit in constant memory together, they go to global memory.
    pub fn to_ptx(&self) -> String {
        let mut module = self.module.clone();
        spill_constants::run(&mut module);
        file::seal(&module.to_string())
    }

    /// A module with just this kernel. [`KernelInfo::find`] picks one out of several joined.
    pub fn kernel_ptx(&self, kernel: &KernelInfo) -> String {
        self.module.extract(&self.symbols, self.symbols.function(&kernel.entry)).to_string()
    }
}
