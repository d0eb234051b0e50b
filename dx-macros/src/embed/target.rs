//! Has dx-build compile the current crate for the GPU, once for each run of rustc.

use std::env;
use std::io::Write;
use std::process::{Command, Stdio};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use proc_macro2::{Span, TokenStream};
use quote::quote;

use super::host::Host;

/// The comment with which the helper starts its items if they hold PTX.
const HAS_PTX: &str = "// with PTX";

/// The outcome of the crate's GPU build.
#[derive(Default)]
pub struct Table {
    /// Rust items that add a part to the program's table. After a failure, that part is its report.
    items: String,
    failure: Option<String>,
    /// Whether a macro has emitted `items`, which the crate must hold only once.
    is_emitted: AtomicBool,
    /// Whether a macro has emitted `failure` as an error.
    is_reported: AtomicBool,
}

/// The GPU build of the current crate, with the `cfg`s that rustc is compiling it with.
pub fn whole_crate(host: &Host) -> &'static Table {
    static TABLE: OnceLock<Table> = OnceLock::new();
    TABLE.get_or_init(|| Table::new(host, "target"))
}

/// The GPU build of the package's library. It has no PTX if the build script's PTX will do.
pub fn library(host: &Host) -> &'static Table {
    static TABLE: OnceLock<Table> = OnceLock::new();
    TABLE.get_or_init(|| Table::new(host, "library"))
}

/// Runs the package's build script as a helper; `helper.rs` in dx-build is the other side. It must
/// be another process, because dx changes the options of the LLVM that rustc is using.
fn build(host: &Host, request: &str) -> std::io::Result<Table> {
    let mut helper = Command::new(env::var_os("DX_BUILD_SCRIPT").unwrap_or_default());
    helper.env("DX_BUILD_TARGET", request);
    helper.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut helper = helper.spawn()?;
    helper.stdin.take().expect("it is piped").write_all(host.arguments.join("\0").as_bytes())?;
    let output = helper.wait_with_output()?;
    let log = String::from_utf8_lossy(&output.stderr).trim_end().to_owned();
    let failure = match output.status.code() {
        Some(0) => None,
        Some(_) => Some(log.clone()),
        None => Some(format!("dx-build ended with {}\n{log}", output.status)),
    };
    if failure.is_none() && !log.is_empty() {
        // Stable Rust gives a macro no way to warn, but cargo passes these lines on.
        eprintln!("{log}");
    }
    Ok(Table {
        items: String::from_utf8_lossy(&output.stdout).into_owned(),
        failure,
        ..Table::default()
    })
}

impl Table {
    fn new(host: &Host, request: &str) -> Self {
        if !host.generates_code {
            return Self::default();
        }
        build(host, request).unwrap_or_else(|why| Self {
            failure: Some(format!("cannot run dx-build: {why}")),
            ..Self::default()
        })
    }

    pub fn has_ptx(&self) -> bool {
        self.items.starts_with(HAS_PTX)
    }

    /// The items for a crate that can do without its GPU build. A launch that needs it reports any
    /// failure. Only the first call returns them.
    pub fn optional(&self) -> TokenStream {
        if self.is_emitted.swap(true, Ordering::Relaxed) {
            return quote!();
        }
        self.items.parse().expect("dx-build writes Rust")
    }

    /// The items for a crate that must not build unless its GPU build does, or else a compile
    /// error.
    pub fn required(&self, span: Span) -> TokenStream {
        match &self.failure {
            None => self.optional(),
            Some(_) if self.is_reported.swap(true, Ordering::Relaxed) => quote!(),
            Some(failure) => super::late_error(span, failure),
        }
    }
}
