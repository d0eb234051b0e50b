//! Inlines functions into the kernels.
//!
//! A function that has a barrier or a warp collective, ends its thread, reads the header, has a
//! query or makes an indirect call must be part of the entry, where those can be resolved and
//! analysed. Others are inlined while that is cheap, because address space inference works within
//! one function.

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
            let Plan { inlined, kept, size } = plan(module, calls, kernel, root, &required, &sizes);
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
    for (id, function) in done {
        module.functions[id] = function;
    }
    Ok(())
}

/// The functions that must be inlined into the kernel's entry.
fn required(module: &Module, calls: &Calls, kernel: &KernelCalls) -> HashSet<FuncId> {
    let mut required = HashSet::new();
    let mut indirect_targets = Vec::new();
    for &id in kernel.order.iter().rev() {
        let function = &module.functions[id];
        // Any write in a foreign function may turn out to need a trap.
        let mut needs_entry = module.foreign
            || function.blocks.iter().any(|block| block.end == End::Exit)
            || !calls.returns[id];
        for instruction in function.instructions() {
            let targets = calls.targets(module, kernel, function, instruction);
            needs_entry |= instruction.op.is_collective()
                || matches!(instruction.op, Op::Marker(Marker::Header) | Op::Query(_))
                || is_indirect(instruction)
                || targets.iter().any(|callee| required.contains(callee));
            if is_indirect(instruction) {
                indirect_targets.extend(targets);
            }
        }
        if needs_entry {
            required.insert(id);
        }
    }
    // Choosing a target puts a branch between a call's arguments and the call, which PTX forbids.
    required.extend(indirect_targets);
    required
}

/// What to inline into one function.
struct Plan {
    inlined: HashSet<FuncId>,
    /// The functions that it will still call.
    kept: Vec<FuncId>,
    /// Its number of instructions afterwards.
    size: usize,
}

/// Decides callers before their callees, so that each callee's number of call sites is known.
fn plan(
    module: &Module,
    calls: &Calls,
    kernel: &KernelCalls,
    root: FuncId,
    required: &HashSet<FuncId>,
    sizes: &TiSlice<FuncId, usize>,
) -> Plan {
    let mut plan = Plan { inlined: HashSet::new(), kept: Vec::new(), size: 0 };
    let mut sites = HashMap::from([(root, 1usize)]);
    for &id in &kernel.order {
        let Some(&count) = sites.get(&id) else { continue };
        let copies = if calls.returns[id] { count } else { 1 };
        // What a kept function inlines must not depend on the kernel that first needed it.
        let is_required = required.contains(&id) && root == kernel.entry;
        if id != root && !is_required && sizes[id].saturating_mul(copies - 1) > BUDGET {
            plan.kept.push(id);
            continue;
        }
        plan.inlined.insert(id);
        plan.size = plan.size.saturating_add(sizes[id].saturating_mul(copies));
        let function = &module.functions[id];
        for callee in
            function.instructions().flat_map(|call| calls.targets(module, kernel, function, call))
        {
            let count = sites.entry(callee).or_default();
            *count = count.saturating_add(copies);
        }
    }
    plan
}
