//! How far a kernel gives up equal bits, which it says by calling one of dx-std's marks.

use std::collections::{BTreeMap, HashSet};

use crate::llvm::Module;

/// Each allows all that those before it do.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Math {
    Exact,
    /// dx-cuda-std's `#[kernel]`: as `Platform`, with a warning for each call that needs it. Such a
    /// kernel is someone else's code, whose helper functions were written to call `x.sin()`.
    Ported,
    /// The option `platform_math`: `dx_std::math` takes the place of the platform's libm.
    Platform,
    /// The option `fast_math`.
    Fast,
}

const MARKS: [(&str, Math); 3] = [
    ("dx.warn_of_platform_math", Math::Ported),
    ("dx.allow_platform_math", Math::Platform),
    ("dx.allow_fast_math", Math::Fast),
];

impl Math {
    /// Starts the names of the files that get its IR.
    pub fn dump_prefix(self) -> &'static str {
        match self {
            Self::Exact => "llvm",
            Self::Ported => "ported",
            Self::Platform => "platform-math",
            Self::Fast => "fast-math",
        }
    }
}

/// Removes the marks, and returns the symbols of the kernels' entries by their modes.
pub fn take_marks(module: &mut Module<'_>) -> BTreeMap<Math, HashSet<String>> {
    let marked = MARKS.map(|(mark, math)| (take_mark(module, mark), math));
    module.erase_discarded();
    let mut kernels = BTreeMap::<_, HashSet<_>>::new();
    for entry in module.functions().filter(|it| it.is_kernel()).map(|entry| entry.name()) {
        let reached = marked.iter().filter(|(callers, _)| callers.contains(&entry));
        let math = reached.map(|&(_, math)| math).max().unwrap_or(Math::Exact);
        kernels.entry(math).or_default().insert(entry);
    }
    kernels
}

/// Discards the calls of one mark, and returns the names of the functions that reach one.
fn take_mark(module: &Module<'_>, mark: &str) -> HashSet<String> {
    let Some(mark) = module.function(mark) else { return HashSet::new() };
    let (mut pending, mut names) = (mark.calls(), HashSet::new());
    pending.iter().for_each(|&call| module.discard(call));
    while let Some(call) = pending.pop() {
        if names.insert(call.function().name()) {
            pending.extend(call.function().calls());
        }
    }
    names
}
