//! The pipeline from rustc's PTX to dx's.

use crate::analysis::calls::Calls;
use crate::error::Result;
use crate::ir::{Function, Module, Symbols};
use crate::{Facts, KernelInfo, file, parse, passes};

/// A crate's kernels, ready for CUDA or for lowering to OpenCL C.
pub struct Compiled {
    module: Module,
    symbols: Symbols,
}

/// Resolves dx-std's markers in rustc's PTX, optimises it, and refuses what cannot run exactly.
pub fn compile(ptx: &str, facts: &Facts) -> Result<Compiled> {
    let facts = &facts.spelt_as_ptx();
    let mut module = parse(ptx)?;
    passes::refuse::directives(&module)?;
    let Some(support) = passes::lower::find_kernels::run(&mut module, facts)? else {
        return Ok(Compiled::new(&module));
    };
    let mut unmatched = passes::remainder::run(&mut module, facts, &support);
    unmatched.extend(passes::guarded_shifts::run(&mut module, facts));
    // Only that pass needs to know which instructions have no line of their own.
    for instruction in module.functions.iter_mut().flat_map(Function::instructions_mut) {
        instruction.loc.take_if(|loc| loc.line == 0);
    }
    module.functions.iter_mut().for_each(passes::workarounds::read_params_as_local::run);
    passes::lower::report_failures::run(&mut module, &support);
    passes::lower::allocate_shared::run(&mut module)?;
    passes::lower::move_shared_statics::run(&mut module, facts);

    let calls = Calls::of(&module);
    passes::refuse::before_inlining(&module, &calls, facts.refusals.iter().chain(&unmatched))?;
    passes::lower::inline::run(&mut module, &calls)?;
    passes::lower::number_functions::run(&mut module);
    let mut module = Compiled::new(&module).module;

    for function in &mut module.functions {
        passes::lower::promote_params::run(function);
        passes::lower::resolve_markers::run(function);
    }
    passes::optimise::infer_address_spaces::run(&mut module, facts);
    for function in &mut module.functions {
        passes::workarounds::expand_local_atomics::run(function);
        passes::workarounds::widen_negation::run(function);
        passes::optimise::combine_bit_selects::run(function);
        passes::optimise::eliminate_dead_stores::run(function);
        passes::optimise::eliminate_dead_code::run(function);
        passes::optimise::align_barriers::run(function);
    }
    passes::workarounds::move_large_shared::run(&mut module);
    passes::refuse::storage(&mut module, facts)?;
    Ok(Compiled::new(&module))
}

impl Compiled {
    /// Keeps only what the kernels need.
    fn new(module: &Module) -> Self {
        let module = module.extract(&module.symbols(), module.kernels());
        Self { symbols: module.symbols(), module }
    }

    /// See [`Module::retarget`].
    pub fn retarget(&mut self, target: &str, version: &str) {
        self.module.retarget(target, version);
    }

    /// Every instance of every kernel.
    pub fn kernels(&self) -> impl Iterator<Item = &KernelInfo> {
        self.module.functions.iter().filter_map(|function| function.kernel.as_ref())
    }

    /// The stored [`File`](crate::File): one module with all the kernels. If their constants do not
    /// fit together, they are global.
    pub fn to_ptx(&self) -> String {
        let mut module = self.module.clone();
        passes::workarounds::spill_constants::run(&mut module);
        file::seal(&module.to_string())
    }

    /// A module with just this kernel. [`KernelInfo::find`] picks one out of several joined.
    pub fn kernel_ptx(&self, kernel: &KernelInfo) -> String {
        self.module.extract(&self.symbols, self.symbols.function(&kernel.entry)).to_string()
    }
}
