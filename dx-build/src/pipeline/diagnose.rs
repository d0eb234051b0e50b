//! Turns a failure of the inner cargo into a message with the fix.

use anyhow::Result;
use serde_json::Value;

use super::cargo::{Field, Report};
use super::files;
use super::sysroot::Sysroot;
use super::workspace::Package;

/// After this many, errors mostly follow from the first.
const SHOWN: usize = 10;

/// A feature that was removed, is unknown or is gated, and an unknown or unsupported ABI.
const UNSTABLE: &[&str] = &["E0557", "E0635", "E0658", "E0703", "E0570"];

const HOST_ONLY: &str = "`[target.'cfg(not(target_arch = \"nvptx64\"))'.dependencies]`";

pub fn errors(report: &Report) -> impl Iterator<Item = &Value> {
    report.with_reason("compiler-message").filter(|error| error["message"]["level"] == "error")
}

pub fn package_name(error: &Value) -> Result<String> {
    let manifest = files::read_toml(&error["manifest_path"].path())?;
    let name = manifest.get("package").and_then(|package| package.get("name")?.as_str());
    Ok(name.unwrap_or_default().to_owned())
}

/// The packages that failed because they and dx both turned on inline PTX.
pub fn packages_with_own_asm(report: &Report) -> Result<Vec<String>> {
    let twice = |error: &&Value| error["message"]["code"]["code"] == "E0636";
    errors(report).filter(twice).map(package_name).collect()
}

/// The first of rustc's errors, as it shows them.
pub fn rendered(report: &Report) -> Option<String> {
    let mut all: Vec<_> = errors(report).map(|error| error["message"]["rendered"].text()).collect();
    all.dedup();
    let mut text: String = all.iter().take(SHOWN).copied().collect();
    if all.len() > SHOWN {
        text += &format!("and {} more\n", all.len() - SHOWN);
    }
    (!all.is_empty()).then_some(text)
}

/// Whether the failure is any but an ordinary mistake in the user's source.
pub fn may_be_rustcs(report: &Report) -> bool {
    let is_odd = |error: &Value| {
        let (message, code) = (&error["message"], error["message"]["code"]["code"].text());
        error["target"]["name"] == "dx_std"
            || UNSTABLE.contains(&code)
            || code.is_empty() && message["spans"].items().is_empty()
    };
    errors(report).next().is_none_or(is_odd)
}

pub fn explain(report: &Report, package: &Package, sysroot: &Sysroot) -> String {
    let manifest = package.folder.join("Cargo.toml");
    let messages = || errors(report).map(|error| error["message"]["message"].text());
    if let Some(reason) = &sysroot.missing_std
        && let Some(error) = errors(report)
            .find(|error| error["message"]["message"].text().contains("can't find crate for `std`"))
    {
        return format!(
            "`{}` uses `std`, and building `std` for the GPU needs a few crates from the registry\n\
             build once with access to it, or make that crate `no_std`\n{reason}",
            error["target"]["name"].text()
        );
    }

    let Some(rendered) = rendered(report) else {
        return format!("cargo cannot build the library for the GPU\n{}", report.failure());
    };
    let mut text = format!("the library does not compile for the GPU\n{rendered}");
    let is_unresolved = |error: &Value| {
        matches!(error["message"]["code"]["code"].text(), "E0432" | "E0433" | "E0463")
    };
    if let Some(error) = errors(report).find(|error| error["manifest_path"].path() != manifest) {
        text += &format!(
            "if no kernel uses `{}`, move it, or the dependency that brings it in, under {HOST_ONLY}\n",
            error["target"]["name"].text()
        );
    }
    if errors(report).any(is_unresolved) {
        text += "the GPU build has no dx-runtime, host-only dependency or `std::os`; put `#[dx_host]` on an item that needs one\n";
    }
    if messages().any(|it| it.starts_with("no ") && (it.contains("`f32`") || it.contains("`f64`")))
    {
        text += "a `no_std` crate lacks std's float methods; for `x.sqrt()` write `math::sqrt(x)`, and so on\n";
    }
    if messages().any(|it| it.starts_with("cannot find macro") && it.contains("print")) {
        text += "a kernel prints with `dx_println!`\n";
    }
    text
}
