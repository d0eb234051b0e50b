//! The generic kernels and closures of a package's libraries, of which its other targets may make
//! instances.

use std::collections::BTreeSet;

use anyhow::Result;

use super::files;
use super::library::Libraries;
use super::sources::{Sources, is_in_word};

// `generic_mark` in dx-macros gives each generic kernel and closure a static whose name is `START`,
// any listed instances with `AND` between them, and `END`. In an instance, `OF` stands for `<`.
const START: &str = "__DX_GENERIC_";
const AND: &str = "_DX_AND_";
const END: &str = "_DX_END";
const OF: &str = "_DX_OF_";

#[derive(Default)]
pub struct Generics {
    /// The instances in the lists of generic kernels, as [`spelt`] gives them.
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
            let separate = files::read_lossy_if_present(&library.file.with_extension("rmeta"))?;
            let metadata = match separate {
                None => files::read_lossy_if_present(&library.file)?,
                separate => separate,
            };
            for rest in metadata.unwrap_or_default().split(START).skip(1) {
                match rest.split_once(END) {
                    Some(("", _)) => generics.has_open = true,
                    Some((all, _)) => generics.listed.extend(all.split(AND).map(String::from)),
                    None => {}
                }
            }
        }
        Ok(generics)
    }

    pub fn is_empty(&self) -> bool {
        !self.has_open && !self.has_dx_kernels && self.listed.is_empty()
    }

    /// Whether a crate with these sources may launch an open instance.
    ///
    /// A library's generic function can launch a kernel for a caller that never names it, so any
    /// kernel with no list counts. A list is assumed to cover such launches.
    pub fn may_be_launched_by(&self, sources: &Sources) -> bool {
        self.has_open
            || self.has_unlisted_use(sources)
            || sources.mentions("dx_kernels") && sources.mentions("iter")
            || sources.mentions("gemm_nd")
    }

    /// Whether a listed kernel is named, outside an import, without generic arguments that are
    /// spelt as in its list.
    fn has_unlisted_use(&self, sources: &Sources) -> bool {
        let names = BTreeSet::from_iter(self.listed.iter().filter_map(|it| it.split(OF).next()));
        names.into_iter().any(|name| {
            sources.after_each_use(name).any(|rest| {
                let arguments = rest.strip_prefix("::<").and_then(|it| it.split_once('>'));
                arguments
                    .is_none_or(|(it, _)| !self.listed.contains(&spelt(&format!("{name}<{it}"))))
            })
        })
    }
}

/// An instance such as `shift<f32>`, as part of an identifier.
fn spelt(instance: &str) -> String {
    instance.replace('<', OF).replace(|c: char| !is_in_word(c), "")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_use_beyond_the_list_needs_a_build() {
        let listed = BTreeSet::from(["fill<u32>", "fill<f32,4>"].map(spelt));
        let generics = Generics { listed, ..Generics::default() };
        let file = std::env::temp_dir().join(format!("dx-generics-{}.rs", std::process::id()));
        for (text, expected) in [
            (
                "use demo::{fill, other};\nfn main() { go(fill::<u32>, fill::<f32, 4>, refill) }",
                false,
            ),
            ("// go(fill::<u8>)", false),
            ("fn main() { go(fill::<u8>) }", true),
            ("use demo::fill;\nfn main() { go(fill, x) }", true),
            ("use demo::fill as other;", true),
            ("fn main() { primitives.gemm_nd(&a, &b, &mut c) }", true),
        ] {
            files::write(&file, text).unwrap();
            assert_eq!(generics.may_be_launched_by(&Sources::of(&file)), expected, "{text}");
        }
        std::fs::remove_file(file).unwrap();
    }
}
