//! Refuses a shared static whose initialiser says something, since no block would see it.
//!
//! Zeros pass, because a Rust `static` needs some initialiser, and that is the usual way to give
//! none.

use super::SHARED_SECTION;
use crate::llvm::Value;
use crate::passes::Unit;
use crate::{Error, Result};

/// dx-cuda-std's macros put the stand-in for a static whose uses they have replaced in this
/// section.
const STAND_IN_SECTION: &str = ".dx_shared_site";
const STAND_IN_PREFIX: &str = "__dx_shared_";

pub fn refuse_shared_initialisers(unit: &mut Unit<'_>) -> Result<()> {
    for variable in unit.module.variables() {
        let is_shared =
            matches!(variable.section().as_deref(), Some(SHARED_SECTION | STAND_IN_SECTION));
        if is_shared && !variable.constant_parts().into_iter().all(is_blank) {
            return Err(Error::Refused(format!(
                "the shared static `{}` has an initialiser that is not zero, but shared memory \
                 starts unwritten, so no block would see that value; write zeros or \
                 `MaybeUninit::uninit()` there, and store the value in the kernel before a \
                 `sync_threads()`",
                dx_ptx::demangle(&variable.name()).replace(STAND_IN_PREFIX, "")
            )));
        }
    }
    Ok(())
}

/// Whether each byte of a constant is zero or undefined. LLVM folds plain data that is all zeros to
/// a null constant, so only a struct can mix the two.
fn is_blank(constant: Value<'_>) -> bool {
    constant.is_null_or_undefined()
        || constant.is_constant_struct() && constant.constant_parts().into_iter().all(is_blank)
}
