//! Writes the files that `#[dx_global]` includes. `embed/mod.rs` in dx-macros reads their names.
//!
//! A macro knows its kernel's name, but not its module. So a name that is unique has the file
//! `<name>.ptx`. One that several kernels have gets the empty marker `<name>.several`, and each of
//! those kernels gets `<module path>::<name>@<line>.ptx`. The macro leaves it to rustc to put that
//! together from `module_path!()` and `line!()`, so each kernel embeds only its own PTX.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::Result;
use dx_ptx::{Compiled, KernelInfo};

use super::files;

/// The longest file name that common file systems take, in bytes.
const MAX_FILE_NAME: usize = 255;

/// The file with the PTX of the library's open instances, which goes to the program's table.
pub const OPEN_INSTANCES: &str = "open-instances";
/// The file with a line for each warning.
pub const WARNINGS: &str = "warnings";

pub fn write(compiled: &Compiled, warnings: &[String], folder: &Path) -> Result<()> {
    // The key is in lower case because some file systems ignore case.
    let mut by_name = BTreeMap::<String, Vec<&KernelInfo>>::new();
    for kernel in compiled.kernels().filter(|kernel| !kernel.is_open) {
        by_name.entry(kernel.name().to_lowercase()).or_default().push(kernel);
    }

    let mut texts = BTreeMap::<String, String>::new();
    for (name, instances) in by_name {
        let own_files = BTreeSet::from_iter(instances.iter().map(|kernel| own_file(kernel)));
        let use_own_files = own_files.len() > 1 && can_create(&own_files);
        if use_own_files {
            texts.insert(format!("{name}.several"), String::new());
        }
        for kernel in instances {
            let file = if use_own_files { own_file(kernel) } else { format!("{name}.ptx") };
            texts.entry(file).or_default().push_str(&compiled.kernel_ptx(kernel));
        }
    }
    let open = compiled.kernels().filter(|kernel| kernel.is_open);
    texts.insert(
        OPEN_INSTANCES.to_owned(),
        open.map(|kernel| compiled.kernel_ptx(kernel)).collect(),
    );
    texts.insert(WARNINGS.to_owned(), warnings.join("\n"));
    replace_files(folder, &texts)
}

/// Leaves the reason why there is no PTX, for any macro in the library to report.
pub fn write_failure(reason: &str, folder: &Path) -> Result<()> {
    replace_files(folder, &BTreeMap::from([("failure".to_owned(), reason.to_owned())]))
}

fn replace_files(folder: &Path, texts: &BTreeMap<String, String>) -> Result<()> {
    files::create_folder(folder)?;
    files::remove(folder, |file| !texts.contains_key(file))?;
    for (file, text) in texts {
        files::write(&folder.join(file), text)?;
    }
    Ok(())
}

/// The instances of a generic kernel share one file.
fn own_file(kernel: &KernelInfo) -> String {
    let path = kernel.path.split('<').next().unwrap_or_default();
    format!("{path}@{}.ptx", kernel.line)
}

/// Whether each name gives a file of its own. If not, the kernels share `<name>.ptx`, which only
/// costs space, because the runtime finds a kernel in the text by its path and line.
fn can_create(names: &BTreeSet<String>) -> bool {
    let without_case = BTreeSet::from_iter(names.iter().map(|name| name.to_lowercase()));
    // Windows allows no colon in a file name.
    !cfg!(windows)
        && without_case.len() == names.len()
        && names.iter().all(|name| name.len() <= MAX_FILE_NAME)
}
