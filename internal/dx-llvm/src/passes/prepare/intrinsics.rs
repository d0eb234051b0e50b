//! Binds dx-std's declarations of LLVM intrinsics.
//!
//! How a Rust crate may name an intrinsic changes from one rustc to the next. So dx-std declares
//! ordinary `extern "C"` functions such as `dx.llvm.sqrt`, which rustc knows nothing about.

use crate::passes::Unit;
use crate::{Error, Result};

pub fn declare_intrinsics(unit: &mut Unit<'_>) -> Result<()> {
    let module = &unit.module;
    for declared in module.functions().filter(|function| !function.is_defined()) {
        let name = declared.name();
        let Some(name) = name.strip_prefix("dx.").filter(|name| name.starts_with("llvm.")) else {
            continue;
        };
        let signature = declared.value_type();
        let intrinsic = module.intrinsic(name, &[signature.result().expect("it is a function")]);
        let Some(intrinsic) = intrinsic.filter(|it| it.value_type() == signature) else {
            return Err(Error::Llvm(format!(
                "it has no intrinsic `{name}` of the type that dx expects"
            )));
        };
        declared.replace_uses_with(intrinsic.value());
    }
    Ok(())
}
