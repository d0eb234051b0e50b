//! Finding the PTX of a kernel that was compiled into the program.

use std::sync::LazyLock;

use dx_abi::table::{self, Crate, Kind};
use dx_ptx::{KernelInfo, Module};
use dx_std::__private::Instance;

use crate::error::fail;
use crate::types::parameter::named_types;
use crate::types::shape::axes;
use crate::{Error, ErrorKind, Result};

/// The parts of the program's table, in their order of precedence.
static TABLE: LazyLock<Vec<(Kind, &str)>> = LazyLock::new(|| {
    let mut parts = Vec::from_iter(table::parts(dx_std::__private::table()));
    parts.sort_by_key(|&(kind, _)| kind);
    parts
});

/// The instance's module, once that is known to agree with the host's build.
pub fn module(kernel: &Instance) -> Result<(KernelInfo, Module)> {
    if kernel.is_ambiguous {
        fail!(
            Build,
            "two of its instances have this name, so dx cannot tell which PTX is whose; rename one \
             of the types"
        );
    }
    let (info, text) = match KernelInfo::find(kernel.ptx, kernel.path, kernel.line) {
        Some(own) => own,
        None => in_table(kernel)?,
    };

    let same_block = info.block == kernel.block.map(axes);
    let same_types = info.parameters == named_types(kernel.parameters);
    if !same_block || !same_types || info.slots != kernel.signature.slots() {
        fail!(
            Build,
            "its parameters or its block size differ between the host and GPU builds; look for a \
             type that depends on `cfg`"
        );
    }
    Ok((info, dx_ptx::parse(text).map_err(|error| Error::new(ErrorKind::Build, error))?))
}

fn in_table(kernel: &Instance) -> Result<(KernelInfo, &'static str)> {
    let parts = TABLE.iter().filter(|(kind, _)| matches!(kind, Kind::Checked | Kind::Unchecked));
    let mut matches = parts.filter_map(|&(kind, part)| {
        Some((kind, part, KernelInfo::find(part, kernel.path, kernel.line)?))
    });
    if let Some((kind, part, found)) = matches.next() {
        matches.try_for_each(|(_, other, _)| check_versions(kernel.path, part, other))?;
        if kind == Kind::Unchecked {
            table::crates(part).try_for_each(check_features)?;
        }
        return Ok(found);
    }
    let failures = TABLE.iter().filter(|&&(kind, _)| kind == Kind::Failure);
    let failures: String = failures.map(|(_, text)| format!("\n{}", text.trim_end())).collect();
    fail!(
        Build,
        "it has no PTX, because the GPU build did not see it\n\
         - in a doc test, only the CPU backend can run a kernel or closure of that test\n\
         - the kernel and its launch must not be under `#[dx_host]`, or under a `cfg` or `cfg!` \
         that holds on the host alone, such as `unix`\n\
         - a package that launches a generic kernel, also through another's generic or `#[inline]` \
         function, needs a build.rs that calls `dx_build::build()`\n\
         - if the crate has no dx macro, add `dx_std::dx_instances!();` to it{failures}"
    )
}

/// Several crates may have built the same instance. But its path has no versions, so those of two
/// versions of a crate look alike too.
fn check_versions(path: &str, first: &str, second: &str) -> Result<()> {
    let versions = |part, name| {
        Vec::from_iter(table::crates(part).filter(|it| it.name == name).map(|it| it.version))
    };
    let words = Vec::from_iter(path.split(|c: char| !c.is_alphanumeric() && c != '_'));
    for Crate { name, .. } in table::crates(first) {
        let (ours, theirs) = (versions(first, name), versions(second, name));
        if !theirs.is_empty() && ours != theirs && words.contains(&&*name.replace('-', "_")) {
            fail!(
                Build,
                "two versions of `{name}` each have an instance of this name, so dx cannot tell \
                 which PTX is whose; use one version"
            );
        }
    }
    Ok(())
}

/// Compares a crate that a build script compiled with what dx's macros have seen of the host build.
fn check_features(built: Crate<'_>) -> Result<()> {
    const FIX: &str = "add `dx_std::dx_instances!();` to the crate that launches it";
    let lists = TABLE.iter().filter(|&&(kind, _)| kind == Kind::HostFeatures);
    let mut on_host = lists.flat_map(|(_, part)| table::crates(part));
    let name = built.name;
    let Some(host) = on_host.find(|it| it.name == name && it.version == built.version) else {
        return match built.unconfirmed_features.split_terminator(',').next() {
            None => Ok(()),
            Some(feature) => fail!(
                Build,
                "dx cannot see whether the host build has the feature `{feature}` of `{name}`, \
                 which this instance's GPU build does not; {FIX}"
            ),
        };
    };
    let is_missing = |&feature: &&str| built.features.split(',').all(|it| it != feature);
    if let Some(feature) = host.features.split_terminator(',').find(is_missing) {
        fail!(
            Build,
            "the host build has the feature `{feature}` of `{name}`, and this instance's GPU build \
             does not, so their results could differ; {FIX}"
        );
    }
    Ok(())
}
