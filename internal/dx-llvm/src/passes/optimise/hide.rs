//! Hides intrinsics from some of LLVM's passes, behind declarations of ordinary functions.

use crate::Result;
use crate::analysis::effects::{Effect, HIDDEN};
use crate::llvm::{Attribute, Function, Module};
use crate::passes::Unit;

/// LLVM takes a square root to be cheap, and would compute `if x > 0.0 { sqrt(x) }` ahead of its
/// test. But a GPU takes a slow path for a negative operand, and its whole warp waits for that.
pub fn hide_square_roots(unit: &mut Unit<'_>) -> Result<()> {
    for intrinsic in unit.module.functions().filter(|it| it.name().starts_with("llvm.sqrt.")) {
        let stand_in = hide(&unit.module, intrinsic);
        for attribute in [Attribute::NoMemory, Attribute::NoUnwind, Attribute::WillReturn] {
            stand_in.add(attribute);
        }
    }
    Ok(())
}

pub fn reveal_square_roots(unit: &mut Unit<'_>) -> Result<()> {
    reveal(&unit.module, |name| name.starts_with("llvm.sqrt."));
    Ok(())
}

/// The stand-ins are not `convergent`.
pub fn collectives(module: &Module<'_>) {
    for intrinsic in module.functions().filter(|function| function.is_intrinsic()) {
        let calls = intrinsic.calls();
        if calls.first().is_some_and(|&call| Effect::of(call) == Effect::Collective) {
            calls.iter().for_each(|call| call.remove_from_call(Attribute::Convergent));
            hide(module, intrinsic);
        }
    }
}

fn hide<'m>(module: &'m Module<'_>, intrinsic: Function<'m>) -> Function<'m> {
    let stand_in =
        module.add_function(&format!("{HIDDEN}{}", intrinsic.name()), intrinsic.value_type());
    intrinsic.replace_uses_with(stand_in.value());
    stand_in
}

/// Undoes the hiding of the intrinsics whose names are chosen.
pub fn reveal(module: &Module<'_>, is_chosen: impl Fn(&str) -> bool) {
    for stand_in in module.functions() {
        if let Some(name) = stand_in.name().strip_prefix(HIDDEN).filter(|name| is_chosen(name)) {
            let result = stand_in.value_type().result().expect("it is a function");
            stand_in
                .replace_uses_with(module.intrinsic(name, &[result]).expect("it was one").value());
        }
    }
}
