//! Inlines functions into the kernels.
//!
//! A function that waits, ends its thread, reads the header or calls through an address must be
//! part of the entry, where those can be resolved and analysed. Others are inlined while that is
//! cheap, because the space of a pointer is only tracked within a function.

mod copy;

use std::collections::{HashMap, HashSet};

use crate::analysis::calls::{Calls, KernelCalls, is_indirect};
use crate::error::Result;
use crate::ir::{End, FuncId, Function, Marker, Module, Op, TiSlice, TiVec};
use crate::passes::refuse::refusal;

/// A function stays a call if its copies would add more instructions than this.
const BUDGET: usize = 4096;
/// No driver compiles more in reasonable time.
const MAX_INSTRUCTIONS: usize = 2_000_000;

pub fn run(module: &mut Module, calls: &Calls) -> Result<()> {
    let sizes: TiVec<FuncId, _> =
        module.functions.iter().map(|function| function.instructions().count() + 1).collect();
    let mut done: HashMap<FuncId, Function> = HashMap::new();
    for kernel in &calls.kernels {
        let required = required(module, calls, kernel);
        let mut roots = vec![kernel.entry];
        while let Some(root) = roots.pop() {
            if done.contains_key(&root) {
                continue;
            }
            let (inlined, kept, size) = plan(module, calls, kernel, root, &required, &sizes);
            if size > MAX_INSTRUCTIONS {
                let reason = "inlining the functions that can panic or wait makes over two million \
                              instructions; call them from loops, or split the kernel";
                return Err(refusal(
                    &module.functions[kernel.entry],
                    &module.functions[root],
                    None,
                    reason,
                ));
            }
            done.insert(root, copy::flatten(module, calls, kernel, root, &inlined));
            roots.extend(kept);
        }
    }
    done.into_iter().for_each(|(index, function)| module.functions[index] = function);
    Ok(())
}

fn required(module: &Module, calls: &Calls, kernel: &KernelCalls) -> HashSet<FuncId> {
    let mut required = HashSet::new();
    let mut indirect_targets = Vec::new();
    for &i in kernel.order.iter().rev() {
        let function = &module.functions[i];
        // Any write in a foreign function may turn out to need a trap.
        let mut needs_entry = module.foreign
            || function.blocks.iter().any(|block| block.end == End::Exit)
            || !calls.returns[i];
        for instruction in function.instructions() {
            let targets = calls.targets(module, kernel, function, instruction);
            needs_entry |= instruction.op.is_collective()
                || matches!(
                    instruction.op,
                    Op::Marker(Marker::Header | Marker::Cause | Marker::SetCause)
                )
                || is_indirect(instruction)
                || targets.iter().any(|callee| required.contains(callee));
            indirect_targets.extend(targets.into_iter().filter(|_| is_indirect(instruction)));
        }
        required.extend(needs_entry.then_some(i));
    }
    // Choosing a target puts a branch between a call's arguments and the call, which PTX forbids.
    required.extend(indirect_targets);
    required
}

/// The functions to inline into `root`, those that it will still call, and its size then.
fn plan(
    module: &Module,
    calls: &Calls,
    kernel: &KernelCalls,
    root: FuncId,
    required: &HashSet<FuncId>,
    sizes: &TiSlice<FuncId, usize>,
) -> (HashSet<FuncId>, Vec<FuncId>, usize) {
    let (mut inlined, mut kept, mut size) = (HashSet::new(), Vec::new(), 0usize);
    let mut sites = HashMap::from([(root, 1usize)]);
    for &i in &kernel.order {
        let Some(&count) = sites.get(&i) else { continue };
        let copies = if calls.returns[i] { count } else { 1 };
        // What a kept function inlines must not depend on the kernel that first needed it.
        let must = required.contains(&i) && root == kernel.entry;
        if i != root && !must && sizes[i].saturating_mul(copies - 1) > BUDGET {
            kept.push(i);
            continue;
        }
        inlined.insert(i);
        size = size.saturating_add(sizes[i].saturating_mul(copies));
        let function = &module.functions[i];
        for callee in
            function.instructions().flat_map(|call| calls.targets(module, kernel, function, call))
        {
            let count = sites.entry(callee).or_default();
            *count = count.saturating_add(copies);
        }
    }
    (inlined, kept, size)
}
