//! Converts a float to 32 bits where only a small result matters, as in `x as usize < BINS`. A GPU
//! takes several times as long to convert one to 64 bits.

use crate::analysis::Graph;
use crate::analysis::conditions::{self, Condition};
use crate::llvm::{Builder, Instruction, Module, Opcode, Predicate, Value};

/// The float, if the value is that float `as u64`.
pub fn saturating_cast(value: Value<'_>) -> Option<Value<'_>> {
    let call = value.as_instruction().filter(|_| value.bits() == Some(64))?;
    (call.intrinsic_stem()? == "fptoui.sat").then(|| call.operand(0))
}

/// The float `as u32`.
pub fn narrow_cast<'m>(
    module: &'m Module<'_>,
    builder: &Builder<'m>,
    float: Value<'m>,
) -> Value<'m> {
    let types = [float.ty().sibling_integer(32), float.ty()];
    builder.call(module.intrinsic("llvm.fptoui.sat", &types).expect("every LLVM has it"), &[float])
}

/// Narrows each such cast whose uses all give the same result for any value of `u32::MAX` or more.
pub fn narrow_compared_casts<'m>(module: &'m Module<'_>, graph: &Graph<'m>) {
    for cast in graph.blocks.iter().flat_map(|block| block.instructions()) {
        let Some(float) = saturating_cast(cast.value()) else { continue };
        let mut users = cast.users().into_iter().filter_map(Value::as_instruction);
        if users.all(|user| ignores_large_values(graph, user, cast.value())) {
            let builder = Builder::before(cast);
            module.replace(
                cast,
                builder.cast(Opcode::ZExt, narrow_cast(module, &builder, float), cast.ty()),
            );
        }
    }
}

fn ignores_large_values<'m>(graph: &Graph<'m>, user: Instruction<'m>, cast: Value<'m>) -> bool {
    let is_small =
        |value: Value<'m>| value.as_number().is_some_and(|number| number < u32::MAX.into());
    let limit = |condition: Condition<'m>| match condition.about(cast)? {
        (predicate @ (Predicate::Less(order) | Predicate::Greater(order)), other)
            if !order.is_signed && is_small(other) =>
        {
            Some(predicate)
        }
        _ => None,
    };
    if limit(Condition { value: user.value(), holds: true }).is_some()
        || (user.intrinsic_stem().as_deref() == Some("umin") && is_small(user.operand(1)))
    {
        return true;
    }
    // Otherwise it must run only after such a test has passed.
    user.opcode() != Opcode::Phi
        && graph.contains(user.block())
        && conditions::with_checks(graph, user.block())
            .any(|test| matches!(limit(test), Some(Predicate::Less(_))))
}
