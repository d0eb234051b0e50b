//! Turns a `match` on the result of `cmp` into two comparisons. The back end would compute -1, 0 or
//! 1, and then test that number for each arm.

use crate::Result;
use crate::llvm::{Builder, Instruction, Opcode, Order, Predicate, TargetMachine};
use crate::passes::Unit;

pub fn branch_on_orderings(unit: &mut Unit<'_>) -> Result<()> {
    let mut changed = Vec::new();
    for function in unit.module.functions().filter(|function| function.is_defined()) {
        let switches = Vec::from_iter(function.instructions().filter(|&it| is_match(it)));
        if !switches.is_empty() {
            changed.push(function.name());
        }
        for switch in switches {
            switch.set_operand(0, branch(switch).value());
        }
    }
    for name in changed {
        TargetMachine::run_generic_passes_on(
            &mut unit.module,
            &name,
            "adce,jump-threading,simplifycfg",
        )?;
    }
    Ok(())
}

fn is_match(switch: Instruction<'_>) -> bool {
    let is_ordering =
        |it: Instruction<'_>| matches!(it.intrinsic_stem().as_deref(), Some("scmp" | "ucmp"));
    switch.opcode() == Opcode::Switch && switch.operand(0).as_instruction().is_some_and(is_ordering)
}

/// Gives the ordering as a phi of constants just ahead of the switch, through which jump threading
/// leads to each arm.
fn branch(switch: Instruction<'_>) -> Instruction<'_> {
    let call = switch.operand(0).as_instruction().expect("it is an ordering");
    let is_signed = call.intrinsic_stem().as_deref() == Some("scmp");
    let (order, join) = (Order { is_signed, is_strict: true }, switch.block());
    let (left, right) = (call.operand(0), call.operand(1));
    let (first, second, third) =
        (join.split_before(switch), join.insert_before(), join.insert_before());
    for (block, predicate, next) in
        [(first, Predicate::Less(order), second), (second, Predicate::Greater(order), third)]
    {
        let builder = Builder::at_end(block);
        let holds = builder.compare(predicate, left, right);
        builder.branch(holds, join, next);
    }
    Builder::at_end(third).jump(join);
    let ordering = Builder::before(switch).phi(call.ty());
    for (value, from) in
        [(u64::MAX >> (64 - call.bits().unwrap_or(64)), first), (1, second), (0, third)]
    {
        ordering.add_incoming(call.ty().constant(value), from);
    }
    ordering
}
