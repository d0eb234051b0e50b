//! Turns a failure of the inner cargo into a message with the fix.

use std::fmt;

use anyhow::Result;
use serde_json::Value;

use super::cargo::{Field, Report};
use super::watch::Inputs;
use super::{Job, blame, files};

/// The most errors that a message shows. Later ones mostly follow from the first.
const MAX_SHOWN: usize = 10;

/// rustc's error code for a feature that is turned on twice.
const DUPLICATE_FEATURE: &str = "E0636";
/// Its codes for an import, a path and a crate that it cannot resolve.
const UNRESOLVED: &[&str] = &["E0432", "E0433", "E0463"];
/// Its codes for a feature that is removed, unknown or gated, and an unknown or unsupported ABI.
const UNSTABLE: &[&str] = &["E0557", "E0635", "E0658", "E0703", "E0570"];

pub fn errors(report: &Report) -> impl Iterator<Item = &Value> {
    report.with_reason("compiler-message").filter(|error| error["message"]["level"] == "error")
}

/// The code of a `compiler-message`, such as `E0432` or a lint's name, or else empty text.
pub fn code(error: &Value) -> &str {
    error["message"]["code"]["code"].text()
}

pub fn package_name(error: &Value) -> Result<String> {
    let manifest = files::read_toml(&error["manifest_path"].path())?;
    let name = manifest.get("package").and_then(|package| package.get("name")?.as_str());
    Ok(name.unwrap_or_default().to_owned())
}

/// The packages that failed because they and dx both turned on inline PTX.
pub fn packages_with_own_asm(report: &Report) -> Result<Vec<String>> {
    errors(report).filter(|error| is_own_asm(error)).map(package_name).collect()
}

pub fn is_own_asm(error: &Value) -> bool {
    code(error) == DUPLICATE_FEATURE
}

/// The first [`MAX_SHOWN`] of rustc's errors as it prints them, if there are any.
pub fn rendered(report: &Report) -> Option<String> {
    let mut all: Vec<_> = errors(report).map(|error| error["message"]["rendered"].text()).collect();
    all.dedup();
    let mut text: String = all.iter().take(MAX_SHOWN).copied().collect();
    if all.len() > MAX_SHOWN {
        text += &format!("and {} more\n", all.len() - MAX_SHOWN);
    }
    (!all.is_empty()).then_some(text)
}

/// Whether a change in rustc may have caused the failure, because its first error is not an
/// ordinary mistake in the user's source.
pub fn may_be_caused_by_rustc(report: &Report) -> bool {
    let is_odd = |error: &Value| {
        let (message, code) = (&error["message"], code(error));
        error["target"]["name"] == "dx_std"
            || UNSTABLE.contains(&code)
            || code.is_empty() && message["spans"].items().is_empty()
    };
    errors(report).next().is_none_or(is_odd)
}

/// An error in the user's code or its dependencies, and not in the tools.
#[derive(Debug)]
pub struct DoesNotCompile {
    why: String,
    /// The files and variables whose change could fix the error. A build script that succeeds in
    /// spite of it must have cargo watch them.
    pub inputs: Inputs,
}

impl DoesNotCompile {
    pub fn new(why: String, inputs: Inputs) -> Self {
        Self { why, inputs }
    }
}

impl std::error::Error for DoesNotCompile {}

impl fmt::Display for DoesNotCompile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.why)
    }
}

pub fn explain_library(job: &Job, report: &Report) -> String {
    let Some(rendered) = rendered(report) else {
        return format!("cargo cannot build the library for the GPU\n{}", report.failure());
    };
    let blamed = blame::failed_dependencies(job, report);
    if !blamed.is_empty() {
        return blame::explain(job, &blamed, report);
    }
    format!("the library does not compile for the GPU\n{rendered}{}", hints(report))
}

/// `report` has the target's errors, and `dependencies` those of the crates that it may use.
pub fn explain_target(job: &Job, title: &str, report: &Report, dependencies: &Report) -> String {
    let rendered = rendered(report).unwrap_or_else(|| report.log.clone());
    let mut blamed = blame::failed_dependencies(job, dependencies);
    blamed.retain(|it| it.is_named_in(&rendered));
    if !blamed.is_empty() {
        return blame::explain(job, &blamed, dependencies);
    }
    let mut text = format!("{title} does not compile for the GPU\n{rendered}{}", hints(report));
    if errors(dependencies)
        .any(|error| error["manifest_path"].path().starts_with(&job.package.folder))
    {
        text += &explain_library(job, dependencies);
    }
    text
}

/// A line with the fix for each kind of error in `report` that only the GPU build has.
fn hints(report: &Report) -> String {
    let messages = || errors(report).map(|error| error["message"]["message"].text());
    let mut text = String::new();
    if errors(report).any(|error| UNRESOLVED.contains(&code(error))) {
        text += "the GPU build has no host-only dependency or `std::os`; put `#[dx_host]` on an \
                 item that needs one, and keep launches of closures and generic kernels out of \
                 that item\n";
    }
    if messages().any(|it| it.contains("duplicate lang item") && it.contains("panic_impl")) {
        text += "dx brings the GPU's `#[panic_handler]`; put `#[dx_host]` on the other one\n";
    }
    if messages().any(|it| it.starts_with("cannot find macro") && it.contains("print")) {
        text += "a kernel prints with `dx_println!`\n";
    }
    text
}
