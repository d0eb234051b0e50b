//! Writes the files that `#[dx_global]` includes.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use dx_ptx::Compiled;

use super::files;

/// A macro cannot know its module, so kernels of one name share a file. The name is in lower case
/// because some file systems ignore case.
pub fn write(compiled: &Compiled, folder: &Path) -> Result<()> {
    let mut texts = BTreeMap::<String, String>::new();
    for kernel in compiled.kernels() {
        let file = format!("{}.ptx", kernel.name().to_lowercase());
        texts.entry(file).or_default().push_str(&compiled.kernel_ptx(kernel));
    }
    files::create_folder(folder)?;
    files::remove(folder, |file| !texts.contains_key(file))?;
    texts.iter().try_for_each(|(file, text)| files::write(&folder.join(file), text))
}
