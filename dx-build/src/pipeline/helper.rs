//! The build script's second life, as the helper that dx's macros run from inside rustc to compile a
//! target for the GPU. `embed/target.rs` in dx-macros is the other side.
//!
//! It reads rustc's arguments from standard input, and prints Rust items that add to the program's
//! table. Warnings and errors go to standard error.

use std::io::{self, Write};
use std::{env, process};

use anyhow::{Context, Result};
use dx_abi::table::Kind;

use super::features::HostCrates;
use super::library::Goal;
use super::target::Target;
use super::watch::Inputs;
use super::workspace::Workspace;
use super::{settings, table};

const REQUEST: &str = "DX_BUILD_TARGET";
/// Starts the items if they hold the crate's PTX.
const HAS_PTX: &str = "// with PTX\n";

/// This runs before `main`, because whatever else the user's build script does must not happen again.
#[used]
#[cfg_attr(target_vendor = "apple", unsafe(link_section = "__DATA,__mod_init_func"))]
#[cfg_attr(windows, unsafe(link_section = ".CRT$XCU"))]
#[cfg_attr(not(any(target_vendor = "apple", windows)), unsafe(link_section = ".init_array"))]
static SERVE_IF_ASKED: extern "C" fn() = serve_if_asked;

extern "C" fn serve_if_asked() {
    let Some(request) = env::var_os(REQUEST) else { return };
    // SAFETY: no other thread starts before `main`. rustc does not pass its job server on.
    unsafe {
        env::remove_var(REQUEST);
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

/// With `is_library`, the build script has compiled the crate already, and that will do unless the
/// host build has other features.
fn build(is_library: bool, inputs: &mut Inputs) -> Result<String> {
    let arguments = io::read_to_string(io::stdin())?;
    let arguments = Vec::from_iter(arguments.split('\0').map(String::from));
    let out_dir = settings::out_dir()?;
    // SAFETY: no other thread has started.
    let overflow = unsafe { settings::restore(&out_dir)? };
    // The build script has given any warning about these.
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

/// Items that make the host build depend on what the GPU build read, of which some may be under a
/// `cfg` that holds there alone.
fn tracking_items(inputs: &Inputs) -> String {
    let files = inputs.files.iter().filter(|file| file.is_file());
    let files = files.map(|file| format!("const _: &[u8] = ::core::include_bytes!({file:?});"));
    let variables = inputs.variables.iter().map(|name| {
        format!("const _: ::core::option::Option<&str> = ::core::option_env!({name:?});")
    });
    files.chain(variables).collect()
}
