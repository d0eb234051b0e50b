//! Links the kernels with just the functions and statics that they reach.
//!
//! Host code is never read: the bodies of functions are loaded lazily, and every definition but the
//! roots is given a linkage that the linker takes only on demand.

use std::collections::{HashMap, HashSet};

use crate::llvm::{Context, Linkage, Module, Value};
use crate::{Error, Input, Result, support};

/// A module of bitcode that may define what the kernels lack.
struct Provider<'a> {
    bitcode: &'a [u8],
    exports: HashSet<String>,
}

pub fn link<'c>(context: &'c Context, input: &Input) -> Result<Module<'c>> {
    let mut linked = context.empty_module();
    let mut providers = Vec::new();
    let mut entries = Entries::default();
    let crates = [&input.kernels].into_iter().chain(&input.dependencies).chain(&input.standard);
    for (i, bitcode) in crates.flat_map(|rlib| &rlib.modules).enumerate() {
        let module = context.lazy_module(bitcode)?;
        let exported = module.globals().filter(|global| global.is_defined() && !global.is_local());
        let exports: HashSet<_> = exported.map(|global| global.name()).collect();
        providers.push(Provider { bitcode, exports });

        entries.refuse_namesakes(&module)?;
        // Each dependency has its own GPU build, which compiles the open instances that it
        // launches.
        let roots = roots(&module, i < input.kernels.modules.len());
        if !roots.is_empty() {
            linked.link(on_demand(module, &roots))?;
        }
    }

    // The crates come in no particular order, and may call each other through `#[no_mangle]`.
    // Each name is asked for once, so that this ends whatever the linker does.
    let mut requested = HashSet::new();
    loop {
        let undefined = linked.globals().filter(|global| !global.is_defined());
        let missing: HashSet<_> = undefined
            .map(|global| global.name())
            .filter(|name| !requested.contains(name))
            .collect();
        let Some(provider) = providers.iter().find(|it| !it.exports.is_disjoint(&missing)) else {
            return Ok(linked);
        };
        requested.extend(provider.exports.intersection(&missing).cloned());
        linked.link(on_demand(context.lazy_module(provider.bitcode)?, &HashSet::new()))?;
    }
}

/// Joins two finished modules that were made from one. What both export is the same in each.
pub fn merge<'c>(module: &mut Module<'c>, other: Module<'c>) -> Result<()> {
    let exported = module.globals().filter(|global| global.is_defined() && !global.is_local());
    let exported: HashSet<_> = exported.map(|global| global.name()).collect();
    for global in other.globals().filter(|it| it.is_defined() && exported.contains(&it.name())) {
        global.set_linkage(Linkage::OnDemand);
    }
    module.link(other)
}

/// The open entries of every crate: their paths with the hashes of crates, by their paths without.
#[derive(Default)]
struct Entries(HashMap<String, String>);

impl Entries {
    /// A launch finds an open instance by its name, and a program may have two crates of one name,
    /// such as a package's library and its binary. dx-ptx refuses namesakes within one crate.
    fn refuse_namesakes(&mut self, module: &Module<'_>) -> Result<()> {
        let symbols = module.functions().filter(|it| it.is_kernel()).map(|entry| entry.name());
        for symbol in symbols.filter(|symbol| symbol.contains("__dx_entry_open")) {
            let path = rustc_demangle::demangle(&symbol);
            let (name, unique) = (format!("{path:#}"), path.to_string());
            if self.0.insert(name, unique.clone()).is_some_and(|other| other != unique) {
                return Err(Error::Refused(format!(
                    "two instances of `{}` have one name, as their types are from two crates of \
                     one name, so a launch could not tell them apart; rename one of the types",
                    dx_ptx::demangle(&symbol)
                )));
            }
        }
        Ok(())
    }
}

/// The names of dx-std's support functions, and if wanted of the kernel entries and their records.
fn roots(module: &Module<'_>, wants_kernels: bool) -> HashSet<String> {
    let mut roots = HashSet::new();
    for function in module.functions().filter(|function| function.is_defined()) {
        if wants_kernels && function.is_kernel() {
            roots.insert(function.name());
            roots.extend(records_of(function.value()));
        } else if function.name().starts_with(support::PREFIX) {
            roots.insert(function.name());
        }
    }
    roots
}

/// The names of the statics whose initial value holds `value`.
pub fn records_of(value: Value<'_>) -> Vec<String> {
    let mut names = Vec::new();
    for user in value.users().into_iter().filter(|user| user.is_constant()) {
        match user.as_variable() {
            Some(variable) => names.push(variable.name()),
            None => names.extend(records_of(user)),
        }
    }
    names
}

fn on_demand<'c>(mut module: Module<'c>, roots: &HashSet<String>) -> Module<'c> {
    module.erase_used_lists();
    for global in module.globals().filter(|global| global.is_defined()) {
        // A module may be linked more than once. Its local functions and constants are then
        // copied, which is harmless, but a `static` must stay one object.
        let is_static = global.as_variable().is_some() && global.has_identity();
        if !roots.is_empty() && roots.contains(&global.name()) {
            global.set_linkage(Linkage::External);
        } else if !global.is_local() || is_static {
            global.set_linkage(Linkage::OnDemand);
        }
    }
    module
}
