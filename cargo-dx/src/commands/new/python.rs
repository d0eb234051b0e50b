//! The files of `cargo dx new --python`.

use std::path::Path;

use anyhow::{Result, ensure};

use crate::files;

/// What the templates call the module.
const PLACEHOLDER: &str = "dx_package";

/// Python's keywords that Rust lacks, and the modules and crates that the package itself uses.
const TAKEN: &str = "and assert class def del elif except finally from global import is lambda \
                     nonlocal not or pass raise with cupy maturin numpy pip pytest torch dlpark \
                     pyo3";

pub fn check_name(name: &str) -> Result<()> {
    ensure!(
        !TAKEN.split_whitespace().any(|taken| taken == name),
        "`{name}` is a keyword of Python, or a library that the package needs; choose another name"
    );
    Ok(())
}

/// The files are written over those of `cargo new --lib`.
pub fn write_files(folder: &Path, name: &str) -> Result<()> {
    let module = name.replace('-', "_");
    let ignored = concat!(
        include_str!("../../../template/gitignore"),
        include_str!("../../../template/python/gitignore")
    );
    for (file, text) in [
        ("src/lib.rs", include_str!("../../../template/python/lib.rs")),
        ("pyproject.toml", include_str!("../../../template/python/pyproject.toml")),
        (&format!("{module}.pyi"), include_str!("../../../template/python/dx_package.pyi")),
        ("tests/test_kernels.py", include_str!("../../../template/python/test_kernels.py")),
        (".gitignore", ignored),
    ] {
        files::write(&folder.join(file), &text.replace(PLACEHOLDER, &module))?;
    }
    Ok(())
}

pub fn print_next_steps() {
    if dx_build::__private::rust_src().is_err() {
        say!("    cargo dx setup  # gets rust-src, for cuda");
    }
    say!("    python3 -m venv .venv && . .venv/bin/activate");
    say!("    pip install '.[test]'");
    say!("    pytest");
}
