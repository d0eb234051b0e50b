//! Finding the PTX of a kernel that was compiled into the program.

use std::sync::LazyLock;

use dx_abi::table::{self, Kind};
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
    for &(kind, part) in TABLE.iter() {
        if matches!(kind, Kind::Checked | Kind::Unchecked)
            && let Some(found) = KernelInfo::find(part, kernel.path, kernel.line)
        {
            if let Some((package, feature)) = table::missed_feature(&TABLE, part) {
                fail!(
                    Build,
                    "the host build has the feature `{feature}` of `{package}`, and this instance's \
                     GPU build does not, so their results could differ; add \
                     `dx_std::dx_instances!();` to the crate that launches it"
                );
            }
            return Ok(found);
        }
    }
    let failures = TABLE.iter().filter(|&&(kind, _)| kind == Kind::Failure);
    let failures: String = failures.map(|(_, text)| format!("\n{}", text.trim_end())).collect();
    fail!(
        Build,
        "it has no PTX, because the GPU build did not see it\n\
         - in a doc test, only the CPU backend can run a kernel or closure of that test\n\
         - the kernel and its launch must not be under `#[dx_host]`, or under a `cfg` or `cfg!` \
         that holds on the host alone, such as `unix`\n\
         - the package that launches a generic kernel needs a build.rs that calls \
         `dx_build::build()`\n\
         - if the crate has no dx macro, add `dx_std::dx_instances!();` to it{failures}"
    )
}
