//! Words the refusal of each function that reaches a [`Hazard`], with the chain of calls.

use std::collections::{HashMap, HashSet, VecDeque};

use dx_ptx::Refusal;

use crate::hazard::Hazard;
use crate::llvm::{Function, Module};
use crate::sources::{SourceLine, Sources};

/// A breadth-first search from the hazards to their callers, so each chain is a shortest one.
/// `placeholders` has the hazard that each placeholder function stands for, by its name.
///
/// A call through a pointer ends a chain. dx-ptx follows those, and refuses the kernel for the
/// outermost function that it finds here.
pub fn refusals<'m>(
    module: &'m Module<'_>,
    sources: &Sources<'m>,
    placeholders: &HashMap<String, Hazard>,
) -> Vec<Refusal> {
    let mut pending = VecDeque::<(Function<'m>, Hazard, Vec<SourceLine>)>::new();
    for function in module.functions().filter(|it| !it.is_defined() && !it.is_intrinsic()) {
        let name = function.name();
        let hazard = placeholders.get(&name).cloned().or_else(|| Hazard::of_undefined(&name));
        pending.extend(hazard.map(|hazard| (function, hazard, Vec::new())));
    }

    let (mut refusals, mut reached) = (Vec::new(), HashSet::new());
    while let Some((callee, hazard, inner_calls)) = pending.pop_front() {
        for call in callee.calls() {
            let caller = call.function();
            if reached.insert(caller) {
                let chain = Vec::from_iter(inner_calls.iter().cloned().chain(sources.lines(call)));
                refusals.push(refusal(caller, &hazard, &chain));
                pending.push_back((caller, hazard.clone(), chain));
            }
        }
    }
    refusals
}

/// `chain` has the line of each call, from the hazard outwards.
fn refusal(function: Function<'_>, hazard: &Hazard, chain: &[SourceLine]) -> Refusal {
    // The calls that lead to a kernel's body are `#[dx_global]`'s own.
    let body = chain.iter().rposition(|line| line.item.is_in_kernel_body);
    let chain = body.map_or(chain, |body| &chain[..=body]);
    let blamed = chain.iter().min_by_key(|line| !line.item.is_local);
    // dx-ptx names `function`, which may have inlined the one to blame or only call it.
    let subject = match blamed {
        Some(line) if line.item.function != dx_ptx::demangle(&function.name()) => {
            format!("`{}`", line.item.function)
        }
        _ => "it".to_owned(),
    };
    let mut reason = format!("{subject} {hazard}");
    let mut calls = Vec::from_iter(
        chain.iter().rev().map(|line| format!("\n    `{}` at {line}", line.item.function)),
    );
    // A closure has the name of the function around it, and often its line.
    calls.dedup();
    if calls.len() > 1 {
        reason += "\nthe chain of calls, outermost first:";
        reason.extend(calls);
    }
    Refusal { function: function.name(), place: blamed.map(SourceLine::to_string), reason }
}
