//! The generic kernels and closures of a package's libraries, of which its other targets may make
//! instances.

use std::collections::BTreeSet;

use anyhow::Result;

use super::files;
use super::library::Libraries;
use super::sources::Sources;

/// `generic_mark` in dx-macros names a static with these around a listed kernel's name, or around
/// nothing.
const MARK: [&str; 2] = ["__DX_GENERIC_", "_DX_END"];

#[derive(Default)]
pub struct Generics {
    /// The names of the generic kernels that have a list of instances.
    listed: BTreeSet<String>,
    /// Whether there is a generic kernel with no list, or a closure.
    has_open: bool,
    has_dx_kernels: bool,
}

impl Generics {
    pub fn of(libraries: &Libraries) -> Result<Self> {
        let mut generics = Self::default();
        for library in libraries.all.iter().filter(|library| library.uses_dx_build) {
            if library.crate_name == "dx_kernels" {
                generics.has_dx_kernels = true;
                continue;
            }
            // A crate's metadata holds the names of its items as plain text.
            let metadata = files::read_lossy_if_present(&library.file.with_extension("rmeta"))?;
            for rest in metadata.unwrap_or_default().split(MARK[0]).skip(1) {
                match rest.split_once(MARK[1]) {
                    Some(("", _)) => generics.has_open = true,
                    Some((name, _)) => drop(generics.listed.insert(name.to_owned())),
                    None => {}
                }
            }
        }
        Ok(generics)
    }

    pub fn is_empty(&self) -> bool {
        !self.has_open && !self.has_dx_kernels && self.listed.is_empty()
    }

    /// A library's generic function can launch an open kernel for a caller that never names it. A
    /// list covers such launches, or the library would not have one.
    pub fn may_be_launched_by(&self, sources: &Sources) -> bool {
        self.has_open
            || self.listed.iter().any(|name| sources.mentions(name))
            || sources.mentions("dx_kernels") && sources.mentions("iter")
    }
}
