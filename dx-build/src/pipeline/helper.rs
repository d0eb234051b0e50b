//! The helper: dx's macros run the build script's executable again from inside rustc, to compile a
//! target for the GPU. `embed/target.rs` in dx-macros is the other side.
//!
//! It reads rustc's arguments from standard input, and prints Rust items that add to the program's
//! table. Warnings and errors go to standard error.

use std::io::{self, Write};
use std::{env, process};

use anyhow::{Context, Result};
use dx_abi::table::Kind;

use super::features::HostCrates;
use super::inner_cargo::Goal;
use super::target::Target;
use super::watch::Inputs;
use super::workspace::Workspace;
use super::{settings, table};

/// The variable with which a macro runs the executable as the helper.
const REQUEST: &str = "DX_BUILD_TARGET";
/// Starts the items if they hold the crate's PTX.
const HAS_PTX: &str = "// with PTX\n";

/// A static constructor, which takes over before `main`, because whatever else the user's build
/// script does must not happen again.
#[used]
#[cfg_attr(target_vendor = "apple", unsafe(link_section = "__DATA,__mod_init_func"))]
#[cfg_attr(windows, unsafe(link_section = ".CRT$XCU"))]
#[cfg_attr(not(any(target_vendor = "apple", windows)), unsafe(link_section = ".init_array"))]
static SERVE_IF_ASKED: extern "C" fn() = serve_if_asked;

extern "C" fn serve_if_asked() {
    let Some(request) = env::var_os(REQUEST) else { return };
    // SAFETY: no other thread starts before `main`.
    unsafe {
        env::remove_var(REQUEST);
        // It names cargo's job server, which rustc does not pass on to a child.
        env::remove_var("CARGO_MAKEFLAGS");
    }
    let mut inputs = Inputs::default();
    let (items, status) = match build(request == "library", &mut inputs) {
        Ok(items) => (Ok(items), 0),
        Err(error) => {
            let report = format!("{error:#}");
            eprintln!("{report}");
            (table::item(Kind::Failure, &report), 1)
        }
    };
    let items = items.unwrap_or_default() + &tracking_items(&inputs);
    let is_written = io::stdout().write_all(items.as_bytes()).and_then(|()| io::stdout().flush());
    process::exit(if is_written.is_ok() { status } else { 1 })
}

/// Compiles the crate that rustc is compiling, and returns the items for it. With `is_library`, the
/// build script has compiled it already, and that PTX is kept unless it lacks a host feature.
fn build(is_library: bool, inputs: &mut Inputs) -> Result<String> {
    let arguments = io::read_to_string(io::stdin())?;
    let arguments = Vec::from_iter(arguments.split('\0').map(String::from));
    let out_dir = settings::out_dir()?;
    // SAFETY: no other thread has started.
    let overflow = unsafe { settings::restore(&out_dir)? };
    // The build script has already printed any warning about the settings.
    let mut job = settings::job(&out_dir, overflow, |_| ())?;
    let host = HostCrates::of(&arguments, &out_dir, &job.package.name)?;
    if is_library {
        let built = settings::saved_artifacts(&out_dir)?;
        if host.missing_in(&job, &built)?.is_empty() {
            return table::item(Kind::HostFeatures, &host.listing(&job, &built)?);
        }
    }
    job.host_crates = Some(host);

    let (built, libraries) = if is_library {
        job.start(Goal::Library)?.compile_library()?
    } else {
        if job.workspace.member(&job.package).is_none() {
            // `cargo run --package` takes any dependency.
            job.workspace.members.extend(Workspace::around(&job.package.folder)?.members);
        }
        let package =
            job.workspace.member(&job.package).context("cargo does not list the package")?;
        Target::of_host(package, &arguments, env::current_dir()?)?.build(&job, inputs)?
    };
    built.warnings.iter().for_each(|warning| eprintln!("warning: {warning}"));
    let ptx = table::with_crates(&job, &libraries, &table::text_of(&built.compiled))?;
    let host = job.host_crates.as_ref().expect("it was set above");
    let features = table::item(Kind::HostFeatures, &host.listing(&job, &libraries.artifacts())?)?;
    Ok(format!("{HAS_PTX}{}{features}", table::item(Kind::Checked, &ptx)?))
}

/// Items that make the host build depend on the files and variables that the GPU build read. The
/// host's rustc would miss any that are under a `cfg` for the GPU.
fn tracking_items(inputs: &Inputs) -> String {
    let files = inputs.files.iter().filter(|file| file.is_file());
    let files = files.map(|file| format!("const _: &[u8] = ::core::include_bytes!({file:?});"));
    let variables = inputs.variables.iter().map(|name| {
        format!("const _: ::core::option::Option<&str> = ::core::option_env!({name:?});")
    });
    files.chain(variables).collect()
}
