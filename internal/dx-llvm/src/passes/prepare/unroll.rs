//! Removes the one-trip loop that `dx_unroll!` puts around its body for `break` and `continue`.
//!
//! LLVM would first make hundreds of copies of the body. Removing a loop takes it time in
//! proportion to the whole function, so the build of an unrolled kernel would be quadratic.

use crate::Result;
use crate::llvm::{Callee, TargetMachine};
use crate::passes::Unit;

/// The function of dx-std that calls the body.
const ONE_STEP: &str = "dx_std::unroll::times_1";

pub fn simplify_unrolled_bodies(unit: &mut Unit<'_>) -> Result<()> {
    let mut bodies = Vec::new();
    for function in unit.module.functions() {
        let symbol = function.name();
        if symbol.contains("times_1")
            && dx_ptx::demangle(&symbol).starts_with(&format!("{ONE_STEP}::<"))
        {
            for call in function.instructions() {
                if let Some(Callee::Function(body)) =
                    call.callee().filter(|_| call.intrinsic().is_none())
                {
                    bodies.push(body.name());
                }
            }
        }
    }
    for body in bodies {
        let pipeline = "sroa,simplifycfg,loop(loop-rotate),simplifycfg";
        TargetMachine::run_generic_passes_on(&mut unit.module, &body, pipeline)?;
    }
    Ok(())
}
