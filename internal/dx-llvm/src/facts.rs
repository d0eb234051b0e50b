//! Reads from the finished IR what dx-ptx needs to know and the PTX will not show.

use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};

use dx_ptx::loops::LoopReport;
use dx_ptx::{Facts, Refusal};

use crate::hazard::Hazard;
use crate::llvm::{Callee, Function, Instruction, Module, Variable};
use crate::passes::SHARED_SECTION;
use crate::sources::Sources;

/// `#[dx_constant]` puts a static in this section.
const CONSTANT_SECTION: &str = ".dx_constant";
/// The comments that dx-cuda-std leaves as inline assembly.
const TAKES_TURNS: &str = "// dx.takes_turns";
const STD_METHOD: &str = "// dx.std_method ";

/// `placeholders` has the hazard that each placeholder function stands for, by its name.
pub fn collect<'m>(
    module: &'m Module<'_>,
    sources: &Sources<'m>,
    placeholders: &HashMap<String, Hazard>,
    loops: Vec<(String, LoopReport)>,
) -> Facts {
    let statics = |wanted: &dyn Fn(&Variable<'_>) -> bool| {
        module.variables().filter(wanted).map(|variable| variable.name()).collect()
    };
    let turn_takers = comments(module, TAKES_TURNS).map(|(call, _)| call.function().name());
    Facts {
        constants: statics(&|variable| variable.section().as_deref() == Some(CONSTANT_SECTION)),
        shared_statics: statics(&|variable| variable.section().as_deref() == Some(SHARED_SECTION)),
        mutable_statics: statics(&|variable| variable.is_mutable()),
        turn_takers: turn_takers.collect(),
        refusals: refusals(module, sources, placeholders),
        loops,
    }
}

/// A warning for each call that dx-cuda-std has marked as going to `std` in the host build.
pub fn warnings<'m>(module: &'m Module<'_>, sources: &Sources<'m>) -> Vec<String> {
    let mut warnings = BTreeSet::new();
    for (call, rest) in comments(module, STD_METHOD) {
        let method = rest.split(' ').next().unwrap_or_default();
        let line = sources.line_to_blame(call);
        let place = line.map(|line| format!("{line}: in `{}`, ", line.item.function));
        warnings.insert(format!(
            "{}`{method}` is std's on the CPU backend, so its last bits may differ there; \
             put `#[gpu_only]` on the function, or write `GpuFloat::{method}(...)`",
            place.unwrap_or_default()
        ));
    }
    warnings.into_iter().collect()
}

/// The inline assembly that starts with `start`, and the rest of its text.
fn comments<'m>(
    module: &'m Module<'_>,
    start: &'static str,
) -> impl Iterator<Item = (Instruction<'m>, String)> {
    module.instructions().filter_map(move |call| match call.callee()? {
        Callee::Assembly { text, .. } => Some((call, text.strip_prefix(start)?.to_owned())),
        _ => None,
    })
}

/// A refusal for each call that leads to a hazard. Those at a line of the user's come last, because
/// dx-ptx keeps the last refusal of each function.
fn refusals<'m>(
    module: &'m Module<'_>,
    sources: &Sources<'m>,
    placeholders: &HashMap<String, Hazard>,
) -> Vec<Refusal> {
    let mut pending = VecDeque::<(Function<'m>, Hazard)>::new();
    for function in module.functions().filter(|it| !it.is_defined() && !it.is_intrinsic()) {
        let name = function.name();
        let hazard = placeholders.get(&name).cloned().or_else(|| Hazard::of_undefined(&name));
        pending.extend(hazard.map(|hazard| (function, hazard)));
    }

    let (mut refusals, mut followed) = (Vec::new(), HashSet::new());
    while let Some((callee, hazard)) = pending.pop_front() {
        for call in callee.calls() {
            let (caller, line) = (call.function(), sources.line_to_blame(call));
            // What a library function does is also reported where the user's code calls it.
            if line.is_none() && followed.insert((caller, hazard.clone())) {
                pending.push_back((caller, hazard.clone()));
            }
            // dx-ptx names the function that is left after inlining, which may be another.
            let subject = match &line {
                Some(line) if line.item.function != dx_ptx::demangle(&caller.name()) => {
                    format!("`{}`", line.item.function)
                }
                _ => "it".to_owned(),
            };
            refusals.push(Refusal {
                function: caller.name(),
                place: line.map(|line| line.to_string()),
                reason: format!("{subject} {hazard}"),
            });
        }
    }
    refusals.sort_by_key(|refusal| refusal.place.is_some());
    refusals
}
