//! Running cargo from inside cargo, and reading what it says.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::Value;

use super::files;

/// Prefixes of the variables that describe the outer build, or would change the inner one.
const OUTER_PREFIXES: &[&str] = &[
    "CARGO_BIN_",
    "CARGO_BUILD_",
    "CARGO_CFG_",
    "CARGO_ENCODED_",
    "CARGO_FEATURE_",
    "CARGO_MANIFEST_",
    "CARGO_PKG_",
    "CARGO_PRIMARY_PACKAGE",
    "CARGO_PROFILE_",
    "CARGO_TARGET_",
    "CARGO_UNSTABLE_",
    "DEP_",
    "OUT_DIR",
    "RUSTFLAGS",
];

/// A cargo that reads the configuration files of `folder`, and none of the outer build's settings.
pub fn command(folder: &Path) -> Command {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    for (name, _) in env::vars_os() {
        if name.to_str().is_some_and(is_outer) {
            cargo.env_remove(name);
        }
    }
    // An empty value, unlike an unset variable, overrides a configuration file too.
    cargo.env("RUSTC_WRAPPER", "").env("RUSTC_WORKSPACE_WRAPPER", "");
    cargo.env("CARGO_INCREMENTAL", "0").env("CARGO_TERM_COLOR", "never");
    cargo.env("RUSTC_BOOTSTRAP", "1").current_dir(folder);
    cargo
}

/// Sends all that `cargo` builds, and every temporary file, to `folder`.
pub fn confine(cargo: &mut Command, folder: &Path) -> Result<()> {
    // The outer cargo holds the locks of both its own folders.
    cargo.arg("--target-dir").arg(folder).env("CARGO_BUILD_BUILD_DIR", folder);
    let temporary = folder.join("tmp");
    cargo.env("TMPDIR", &temporary);
    files::create_folder(&temporary)
}

/// The values of a long option among rustc's flags, as `--option=value` or `--option value`.
pub fn flag_values<'a>(rustflags: &'a [String], option: &str) -> Vec<&'a str> {
    let mut values = Vec::new();
    let mut flags = rustflags.iter().map(String::as_str);
    while let Some(flag) = flags.next() {
        match flag.strip_prefix(option) {
            Some("") => values.extend(flags.next()),
            Some(rest) => values.extend(rest.strip_prefix('=')),
            None => {}
        }
    }
    values
}

/// Whether the inner build is kept from seeing this variable of the outer one.
pub fn is_outer(variable: &str) -> bool {
    OUTER_PREFIXES.iter().any(|prefix| variable.starts_with(prefix))
}

/// The outcome of a command that prints one JSON value a line.
pub struct Report {
    pub success: bool,
    pub messages: Vec<Value>,
    /// The command's standard error.
    pub log: String,
}

impl Report {
    pub fn of(cargo: &mut Command) -> Result<Self> {
        let output = cargo.output().context("cannot run cargo")?;
        // A procedural macro may print anything in between.
        let lines = output.stdout.split(|&byte| byte == b'\n');
        Ok(Self {
            success: output.status.success(),
            messages: lines.filter_map(|line| serde_json::from_slice(line).ok()).collect(),
            log: String::from_utf8_lossy(&output.stderr).into_owned(),
        })
    }

    pub fn with_reason(&self, reason: &'static str) -> impl Iterator<Item = &Value> {
        self.messages.iter().filter(move |message| message["reason"] == reason)
    }

    /// LLVM's messages, and the log from cargo's first error on, without rustc's long command line.
    pub fn failure(&self) -> String {
        let (before, errors) = self.log.split_at(self.log.find("error: ").unwrap_or(0));
        let is_from_llvm = |line: &&str| line.starts_with("rustc") || line.starts_with("LLVM");
        let shortened = errors.lines().map(|line| match line.rsplit_once("` (") {
            Some((_, status)) if line.contains("didn't exit") => status.trim_end_matches(')'),
            _ => line,
        });
        Vec::from_iter(before.lines().filter(is_from_llvm).chain(shortened)).join("\n")
    }
}

/// Accessors for cargo's JSON, which read a missing field as an empty one.
pub trait Field {
    fn text(&self) -> &str;
    fn items(&self) -> &[Value];

    fn path(&self) -> PathBuf {
        self.text().into()
    }

    fn texts(&self) -> Vec<String> {
        self.items().iter().map(|item| item.text().to_owned()).collect()
    }
}

impl Field for Value {
    fn text(&self) -> &str {
        self.as_str().unwrap_or_default()
    }

    fn items(&self) -> &[Value] {
        self.as_array().map_or(&[], Vec::as_slice)
    }
}

/// The folder of the package that one of cargo's messages, or a part of its metadata, describes.
pub fn package_folder(description: &Value) -> PathBuf {
    let mut folder = description["manifest_path"].path();
    folder.pop();
    folder
}

/// A package, as one of cargo's messages names it.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct PackageId {
    pub name: String,
    pub version: String,
    /// Such as `registry+<index>`, `git+<repository>` or `path+<folder>`.
    pub source: String,
}

impl PackageId {
    /// An id ends in `#name@version`, or in `/name#version` if its folder has the package's name.
    pub fn of(message: &Value) -> Self {
        let (url, fragment) = message["package_id"].text().rsplit_once('#').unwrap_or_default();
        let folder = url.split('?').next().and_then(|path| path.rsplit('/').next());
        let (name, version) =
            fragment.split_once('@').unwrap_or((folder.unwrap_or_default(), fragment));
        Self { name: name.into(), version: version.into(), source: url.into() }
    }

    /// Whether it comes from a folder, and not from a registry or git.
    pub fn is_local(&self) -> bool {
        self.source.starts_with("path+")
    }
}
