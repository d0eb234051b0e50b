//! Tells the optimiser which functions and statics it has all the uses of.

use std::collections::HashSet;

use crate::Result;
use crate::link::records_of;
use crate::llvm::Linkage;
use crate::passes::Unit;

/// dx-cuda-std's `#[address_space(shared)]` puts a static in this section.
pub const SHARED_SECTION: &str = ".dx_shared";

pub fn internalise(unit: &mut Unit<'_>) -> Result<()> {
    let module = &unit.module;
    // dx-ptx finds the kernels through their records, and adds calls to the failure routine.
    let mut kept = HashSet::from([dx_abi::FAIL_SYMBOL.to_owned()]);
    for kernel in module.functions().filter(|function| unit.kernels.contains(&function.name())) {
        kept.insert(kernel.name());
        kept.extend(records_of(kernel.value()));
    }
    // Host code may write a mutable static, although no kernel does. If LLVM folded its reads to
    // the initial value, dx-ptx could not refuse the kernel.
    for variable in module.variables().filter(|variable| variable.is_defined()) {
        if variable.is_mutable() || variable.section().as_deref() == Some(SHARED_SECTION) {
            variable.set_externally_initialised();
            kept.insert(variable.name());
        }
    }
    for global in module.globals().filter(|global| global.is_defined()) {
        if kept.contains(&global.name()) {
            global.set_linkage(Linkage::External);
        } else if !global.is_local() {
            global.set_linkage(Linkage::Internal);
        }
    }
    Ok(())
}
