//! The build script: reads cargo's variables, runs the GPU build, and prints cargo's directives.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use dx_abi::table::Kind as PartKind;
use dx_ptx::pipeline::{DUMP_VARIABLE, VERIFY_VARIABLE};
use serde_json::Value;

use super::diagnose::DoesNotCompile;
use super::generics::Generics;
use super::inner_cargo::Goal;
use super::library::Libraries;
use super::settings::{self, variable};
use super::sources::Sources;
use super::target::{self, Kind, Target};
use super::watch::Inputs;
use super::{Job, Session, embed, files, stamp, table};

/// dx's own variables that change what the GPU build does.
const OWN_VARIABLES: [&str; 4] = ["DX_LLVM", "DX_WORKSPACE", DUMP_VARIABLE, VERIFY_VARIABLE];

/// Does all of the build script's work. An error is printed as `cargo::error`.
pub fn run(checks_overflow: fn() -> bool) {
    let folder = match make_ptx(checks_overflow) {
        Ok(folder) => folder,
        Err(error) => {
            for line in format!("{error:#}").trim_end().lines() {
                println!("cargo::error={line}");
            }
            None
        }
    };
    println!("cargo::rustc-env=DX_PTX_DIR={}", folder.unwrap_or_default().display());
    // The CPU backend then gets a second copy of each kernel, for AVX2.
    if matches!(env::var("OPT_LEVEL").as_deref(), Ok("2" | "3" | "s" | "z")) {
        println!("cargo::rustc-env=DX_OPTIMISED=1");
    }
}

/// The folder with the PTX, if this build needs any.
fn make_ptx(checks_overflow: fn() -> bool) -> Result<Option<PathBuf>> {
    if variable("CARGO_CFG_TARGET_ARCH")? == "nvptx64" || env::var_os("DOCS_RS").is_some() {
        return Ok(None);
    }
    let wants_ptx = env::var("DEP_DX_STD_PTX").or(env::var("DEP_DX_CUDA_STD_PTX")).ok().context(
        "a package with kernels must depend on dx-std directly, or on dx-cuda-std; add it under \
         `[dependencies]`",
    )?;
    if wants_ptx != "true" {
        return Ok(None);
    }

    let out_dir = settings::out_dir()?;
    settings::save(&out_dir, checks_overflow())?;
    let job = settings::job(&out_dir, checks_overflow(), warn)?;
    let folder = out_dir.join("dx-ptx");
    let mut inputs = Inputs::default();

    // Cargo builds only the library of a package that is not a member.
    let member = job.workspace.member(&job.package);
    let libraries = match member {
        Some(package) if target::library_root(package).is_none() => {
            Some(job.start(Goal::ForTarget { package, dev_dependencies: false })?.libraries)
        }
        _ => build_library(&job, &folder, &mut inputs)?,
    };
    let root = libraries.as_ref().and_then(|libraries| Some(libraries.own(&job)?.root.clone()));
    let root = member.and_then(target::library_root).or(root).unwrap_or_default();
    println!("cargo::rustc-env=DX_LIBRARY_ROOT={}", root.display());
    println!("cargo::rustc-env=DX_BUILD_SCRIPT={}", env::current_exe()?.display());

    if let Some(libraries) = libraries {
        if let Some(package) = member {
            build_targets_without_macros(&job, package, &libraries, &out_dir, &mut inputs)?;
        }
        inputs.extend(libraries.inputs);
    }
    declare_inputs(&inputs, &out_dir);
    Ok(Some(folder))
}

fn warn(warning: &str) {
    println!("cargo::warning={warning}");
}

/// Fills `folder` for the library's macros, and links in its open instances. It returns `None` if
/// the library does not compile for the GPU, but has no macro of dx and so may not need to.
fn build_library(job: &Job, folder: &Path, inputs: &mut Inputs) -> Result<Option<Libraries>> {
    let session = match job.start(Goal::Library) {
        Ok(session) => session,
        Err(error) => {
            let root = job.workspace.member(&job.package).and_then(target::library_root);
            let sources = root.map(|root| Sources::of(&root));
            let Some(sources) = sources.filter(|it| !it.has_macro()) else { return Err(error) };
            let Some(failure) = error.downcast_ref::<DoesNotCompile>() else { return Err(error) };
            inputs.files.extend(sources.files);
            inputs.extend(failure.inputs.clone());
            embed::write_failure(&format!("{error:#}"), folder)?;
            table::link_into_library(job, PartKind::Failure, &format!("{error:#}"), folder)?;
            return Ok(None);
        }
    };

    // An edit of another target runs this script too, and leaves the library's PTX as it is.
    let made_from = made_from(&session)?;
    let libraries = if stamp::made(folder, &made_from).is_some() {
        session.libraries
    } else {
        let (built, libraries) = session.compile_library()?;
        embed::write(&built.compiled, &built.warnings, folder)?;
        stamp::write(folder, &made_from)?;
        libraries
    };
    files::read(&folder.join(embed::WARNINGS))?.lines().for_each(warn);
    let open = files::read(&folder.join(embed::OPEN_INSTANCES))?;
    table::link_into_library(
        job,
        PartKind::Unchecked,
        &table::with_crates(job, &libraries, &open)?,
        folder,
    )?;
    settings::save_artifacts(folder, &libraries)?;
    Ok(Some(libraries))
}

/// The inputs for the stamp of the library's PTX: all that it depends on once cargo has run.
fn made_from(session: &Session<'_>) -> Result<String> {
    let mut text = format!("{:?} {:?}\n", session.llvm, OWN_VARIABLES.map(env::var_os));
    let libraries = session.libraries.all.iter().map(|library| library.file.clone());
    for file in libraries.chain([env::current_exe()?]) {
        text += &format!("{} {:?}\n", file.display(), file.metadata()?.modified()?);
    }
    Ok(text)
}

/// Compiles each target that may launch an open instance, but has no macro to run the helper. A
/// failure is stored in the table for the launch that needs the PTX, since there may be none.
fn build_targets_without_macros(
    job: &Job,
    package: &Value,
    libraries: &Libraries,
    out_dir: &Path,
    inputs: &mut Inputs,
) -> Result<()> {
    let generics = Generics::of(libraries)?;
    if generics.is_empty() {
        return Ok(());
    }
    for target in Target::all_of(job, package) {
        let sources = Sources::of(&target.root());
        if sources.has_macro() {
            continue;
        }
        if generics.may_be_launched_by(&sources) {
            let (kind, text) = match build_during_script(job, &target, out_dir, inputs) {
                Ok(text) => (PartKind::Unchecked, text),
                Err(error) if target.kind == Kind::Binary && !error.is::<DoesNotCompile>() => {
                    return Err(error);
                }
                Err(error) => (PartKind::Failure, format!("{error:#}")),
            };
            table::link_into_target(&target, kind, &text, out_dir)?;
        }
        inputs.files.extend(sources.files);
    }
    Ok(())
}

/// Compiles a target while its build script is still running, and gives the text of its part. It
/// must not read what that script may yet write or set.
fn build_during_script(
    job: &Job,
    target: &Target,
    out_dir: &Path,
    inputs: &mut Inputs,
) -> Result<String> {
    let mut own = Inputs::default();
    let built = target.build(job, &mut own);
    let generated = Vec::from_iter(own.files.extract_if(.., |file| file.starts_with(out_dir)));
    let generated = generated.first().map(|file| file.display().to_string());
    let unsettled =
        generated.or(own.variables.iter().find(|name| !name.starts_with("CARGO")).cloned());
    inputs.extend(own);
    if let Some(input) = unsettled {
        let why = format!("`{}` reads `{input}`, which its build script may change", target.name);
        return Err(DoesNotCompile::new(why, Inputs::default()).into());
    }
    let (built, libraries) = built?;
    table::with_crates(job, &libraries, &table::text_of(&built.compiled))
}

fn declare_inputs(inputs: &Inputs, out_dir: &Path) {
    for file in &inputs.files {
        println!("cargo::rerun-if-changed={}", file.display());
    }
    for name in inputs.variables.iter().map(String::as_str).chain(OWN_VARIABLES) {
        println!("cargo::rerun-if-env-changed={name}");
    }
    if let Some(package) = inputs.unknown.first() {
        println!(
            "cargo::warning=dx cannot find this cargo's record of what `{package}` depends on, so \
             every build will check the PTX and compile this package again; update dx"
        );
        // Cargo takes a file that is missing for one that has changed.
        println!("cargo::rerun-if-changed={}", out_dir.join("never-created").display());
    }
}
