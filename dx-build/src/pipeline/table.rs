//! Adds parts to [the program's table](dx_abi::table) of PTX.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use dx_abi::table::{COFF_SECTION, Crate, ELF_SECTION, Kind, MACH_O_SECTION};
use dx_ptx::Compiled;

use super::cargo::{Field, PackageId};
use super::library::Libraries;
use super::settings::variable;
use super::target::{self, Target};
use super::{Job, features, files, toolchain};

/// The modules of all of a crate's kernels.
pub fn text_of(compiled: &Compiled) -> String {
    compiled.kernels().map(|kernel| compiled.kernel_ptx(kernel)).collect()
}

/// The text of a part with these modules, which were built from these libraries.
pub fn with_crates(job: &Job, libraries: &Libraries, modules: &str) -> Result<String> {
    if modules.is_empty() {
        return Ok(String::new());
    }
    let mut text = String::new();
    for library in &libraries.all {
        let PackageId { name, version, .. } = &library.package_id;
        let features = &library.artifact["features"].texts().join(",");
        let unconfirmed_features = &features::unconfirmed(job, library)?.join(",");
        text += &Crate { name, version, features, unconfirmed_features }.to_string();
    }
    Ok(text + modules)
}

/// A Rust item that puts one part in the table's section.
pub fn item(kind: Kind, text: &str) -> Result<String> {
    let target = variable("TARGET")?;
    let section = if target.contains("-apple-") {
        MACH_O_SECTION
    } else if target.contains("-windows") {
        COFF_SECTION
    } else {
        ELF_SECTION
    };
    let part = format!("{}{}\0", kind.heading(), text.replace('\0', " "));
    let (len, bytes) = (part.len(), part.as_bytes().escape_ascii());
    Ok(format!(
        "const _: () = {{ #[unsafe(link_section = \"{section}\")] #[used] \
         static __DX_PART: [u8; {len}] = *b\"{bytes}\"; }};"
    ))
}

/// Has the part linked wherever the package's library is. `folder` is in `OUT_DIR`.
pub fn link_into_library(job: &Job, kind: Kind, text: &str, folder: &Path) -> Result<()> {
    if text.is_empty() {
        return Ok(());
    }
    let folder = folder.with_file_name("dx-table");
    let object = compile(kind, text, &folder, "library")?;
    let name = format!("libdx_table_{}_{}.a", job.package.name, job.package.version);
    let archive = folder.join(&name);
    let write = || ar::Builder::new(File::create(&archive)?).append_path(&object);
    write().with_context(|| format!("cannot write {}", archive.display()))?;
    println!("cargo::rustc-link-search=native={}", folder.display());
    // Nothing refers to the part, so without `whole-archive` the linker would leave it out.
    println!("cargo::rustc-link-lib=static:+whole-archive,+verbatim={name}");
    Ok(())
}

/// Has the part linked into a target. Cargo can single out only a binary, so a test's part goes
/// into every test, and likewise for examples and benchmarks.
pub fn link_into_target(target: &Target, kind: Kind, text: &str, out_dir: &Path) -> Result<()> {
    if text.is_empty() {
        return Ok(());
    }
    let name = format!("{}-{}", target.kind.word(), target.name);
    let object = compile(kind, text, &out_dir.join("dx-table"), &name)?;
    let which = match target.kind {
        target::Kind::Binary => format!("bin={}", target.name),
        target::Kind::Example => "examples".to_owned(),
        target::Kind::Test => "tests".to_owned(),
        target::Kind::Bench => "benches".to_owned(),
    };
    println!("cargo::rustc-link-arg-{which}={}", object.display());
    Ok(())
}

/// Makes an object file that holds one part. rustc writes it, since it knows every format.
fn compile(kind: Kind, text: &str, folder: &Path, name: &str) -> Result<PathBuf> {
    let [source, object] = ["rs", "o"].map(|extension| folder.join(format!("{name}.{extension}")));
    files::create_folder(folder)?;
    files::write(&source, &format!("#![no_std]\n{}", item(kind, text)?))?;
    let mut rustc = toolchain::rustc();
    rustc.args(["--edition=2024", "--crate-type=lib", "--crate-name=dx_table", "--emit=obj"]);
    // The symbols of two parts must differ.
    rustc.arg(format!("-Cmetadata={}", object.display()));
    rustc.arg("--target").arg(variable("TARGET")?).arg(&source).arg("-o").arg(&object);
    let output = rustc.output().context("cannot run rustc")?;
    let log = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "cannot compile the table of PTX\n{log}");
    Ok(object)
}
