//! The name of a new package.

use std::path::Path;

use anyhow::{Context, Result, ensure};

/// Cargo accepts these names, but they would be ambiguous in the package's code or lock file.
const TAKEN: &str = "alloc core proc_macro std test \
                     dx_abi dx_build dx_cuda_std dx_gpu_build dx_kernels dx_llvm dx_macros \
                     dx_ptx dx_python dx_runtime dx_std";

/// The last part of the path, if a package of that name builds with no warning.
pub fn of(folder: &Path) -> Result<&str> {
    let name = folder.file_name().context("the path does not end in a name")?;
    let name = name.to_str().with_context(|| format!("`{}` is not UTF-8", name.display()))?;

    let lower = name.to_ascii_lowercase();
    let words = lower.split(|it: char| !it.is_ascii_alphanumeric()).filter(|it| !it.is_empty());
    let plain = words.collect::<Vec<_>>().join("-");
    let starts_well = plain.starts_with(|it: char| it.is_ascii_lowercase());
    ensure!(
        starts_well && plain == name.replace('_', "-"),
        "`{name}` cannot name a package; start with a letter, and write words of a to z and 0 to 9 \
         with `-` or `_` between them, such as `{}`",
        if starts_well && name.is_ascii() { &plain } else { "my-kernels" }
    );
    ensure!(
        !TAKEN.split_whitespace().any(|taken| taken == name.replace('-', "_")),
        "`{name}` is the name of a crate of Rust or dx; choose another"
    );
    Ok(name)
}
