//! A generated workspace, and the outcome of running cargo in it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use dx_ptx::Compiled;
use serde_json::Value;

/// With this configuration dx is compiled once, whatever profile a test gives its own packages.
const CONFIG: &str = r#"
[profile.dev]
debug = false
incremental = false

[profile.dev.package."*"]
overflow-checks = true
debug-assertions = true
"#;

/// Holds every project and their one target folder. The space in its name is on purpose.
pub fn scratch() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("dx build")
}

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// A manifest's line for one of dx's crates.
pub fn dx(name: &str) -> String {
    format!("{name}.path = '{}'\n", repository().join(name).display())
}

/// A library with one kernel `k`, which writes `value` for an input `x`.
pub fn writing(value: &str) -> String {
    library(&format!(
        "#[dx_global] pub fn k(x: u32, out: &[DxCell<u32>]) {{ if let [out] = out {{ out.set({value}) }} }}"
    ))
}

/// The source of a kernel library in which `items` start on line 3.
pub fn library(items: &str) -> String {
    format!("#![no_std]\nuse dx_std::prelude::*;\n{items}\n")
}

pub struct Project {
    pub root: PathBuf,
}

impl Project {
    /// An empty folder. No other test may use the same `name`.
    pub fn empty(name: &str) -> Self {
        let root = scratch().join(name);
        if root.exists() {
            fs::remove_dir_all(&root).unwrap();
        }
        let project = Self { root };
        project.write(".cargo/config.toml", CONFIG);
        project.write("Cargo.lock", &fs::read_to_string(repository().join("Cargo.lock")).unwrap());
        project
    }

    /// One kernel package of that name, whose manifest goes on with `more` under `[dependencies]`.
    pub fn new(name: &str, source: &str, more: &str) -> Self {
        let project = Self::empty(name);
        project.kernels(".", name, source, &format!("{more}\n[workspace]"));
        project
    }

    pub fn write(&self, file: &str, text: &str) -> &Self {
        let file = self.root.join(file);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, text).unwrap();
        self
    }

    pub fn edit(&self, file: &str, from: &str, to: &str) -> &Self {
        let text = fs::read_to_string(self.root.join(file)).unwrap();
        assert!(text.contains(from), "{file} has no `{from}`");
        self.write(file, &text.replace(from, to))
    }

    /// A library that knows nothing of dx.
    pub fn package(&self, folder: &str, name: &str, source: &str, more: &str) -> &Self {
        let head = format!("[package]\nname = '{name}'\nversion = '1.0.0'\nedition = '2024'");
        self.write(&format!("{folder}/Cargo.toml"), &format!("{head}\n{more}\n"));
        self.write(&format!("{folder}/src/lib.rs"), source)
    }

    /// A library that gets PTX as if a GPU backend were on.
    pub fn kernels(&self, folder: &str, name: &str, source: &str, more: &str) -> &Self {
        let (build, std) = (dx("dx-build"), dx("dx-std"));
        let dependencies =
            format!("[build-dependencies]\n{build}[dependencies]\n{std}{PTX}\n{more}");
        self.package(folder, name, source, &dependencies);
        self.write(&format!("{folder}/build.rs"), "fn main() { dx_build::build() }")
    }

    pub fn cpu_only(&self) -> &Self {
        self.edit("Cargo.toml", PTX, "")
    }

    pub fn cargo(&self, verb: &str) -> Command {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args([verb, "--offline", "--message-format=json"]);
        cargo.current_dir(&self.root).env("PWD", &self.root);
        cargo.env("CARGO_TARGET_DIR", scratch().join("target"));
        cargo.env("CARGO_TERM_COLOR", "never");
        cargo
    }

    pub fn check(&self) -> Outcome {
        Outcome::of(&mut self.cargo("check"))
    }

    /// The GPU build alone, as for a release.
    pub fn compile(&self) -> Result<Compiled, String> {
        let compiled = dx_build::__private::build_ptx(
            &self.root,
            &Default::default(),
            &scratch().join("target"),
        );
        compiled.map_err(|error| error.to_string())
    }
}

/// The manifest's line that has dx-build make PTX.
const PTX: &str = "dx-std.features = ['__ptx']";

pub struct Outcome {
    pub success: bool,
    pub messages: Vec<Value>,
    pub log: String,
}

impl Outcome {
    pub fn of(cargo: &mut Command) -> Self {
        let output = cargo.output().unwrap();
        let lines = output.stdout.split(|&byte| byte == b'\n');
        Self {
            success: output.status.success(),
            messages: lines.filter_map(|line| serde_json::from_slice(line).ok()).collect(),
            log: String::from_utf8(output.stderr).unwrap(),
        }
    }

    #[track_caller]
    pub fn passed(&self) -> &Self {
        let rendered = self.messages.iter().filter_map(|line| line["message"]["rendered"].as_str());
        assert!(self.success, "{}{}", self.log, rendered.collect::<String>());
        self
    }

    #[track_caller]
    pub fn failed_with(&self, parts: &[&str]) {
        assert!(!self.success, "the build passed");
        assert_has(&self.log, parts);
    }

    /// Whether cargo found all of it up to date.
    pub fn was_fresh(&self) -> bool {
        self.passed().messages.iter().all(|message| message["fresh"] != false)
    }

    /// The variables that the build script of the package with that name set for rustc.
    #[track_caller]
    pub fn variables(&self, package: &str) -> BTreeMap<String, PathBuf> {
        let mut scripts = self.passed().messages.iter().filter(|message| {
            message["reason"] == "build-script-executed" && package_name(message) == package
        });
        let variables = scripts.next().expect("the build script ran")["env"].clone();
        let variables: Vec<(String, PathBuf)> = serde_json::from_value(variables).unwrap();
        BTreeMap::from_iter(variables)
    }

    #[track_caller]
    pub fn ptx_folder(&self, package: &str) -> PathBuf {
        self.variables(package).remove("DX_PTX_DIR").expect("DX_PTX_DIR is always set")
    }

    /// What the package embeds for its kernel `k`.
    #[track_caller]
    pub fn ptx(&self, package: &str) -> String {
        fs::read_to_string(self.ptx_folder(package).join("k.ptx")).unwrap()
    }
}

/// A package id ends in `#name@version`, or in `/name#version` if its folder has that name.
fn package_name(message: &Value) -> &str {
    let (url, fragment) = message["package_id"].as_str().unwrap().rsplit_once('#').unwrap();
    fragment.split_once('@').map_or(url.rsplit('/').next().unwrap(), |(name, _)| name)
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "`{part}` is missing from:\n{text}");
    }
}

/// Whether the data of the PTX holds `text`, which it spells as a list of bytes.
pub fn holds_text(ptx: &str, text: &str) -> bool {
    let bytes: Vec<_> = text.bytes().map(|byte| byte.to_string()).collect();
    ptx.replace(' ', "").contains(&bytes.join(","))
}

/// The first line of each kernel that the PTX defines.
pub fn entries(ptx: &str) -> Vec<&str> {
    ptx.lines().filter(|line| line.contains(".entry") && !line.ends_with(';')).collect()
}

pub fn host() -> String {
    rustc_version::version_meta().unwrap().host
}

/// Says why a test cannot run here, which in CI is a failure.
pub fn skip(why: &str) {
    assert!(env::var("CI").as_deref() != Ok("true"), "{why}");
    // Unlike `eprintln!`, this is shown for a test that passes.
    std::io::Write::write_all(&mut std::io::stderr(), format!("skipped: {why}\n").as_bytes())
        .unwrap();
}

/// Ends a test early on a machine that cannot make PTX.
macro_rules! needs_rust_src {
    () => {
        if let Err(error) = dx_build::__private::rust_src() {
            return $crate::project::skip(&error.to_string());
        }
    };
}
pub(crate) use needs_rust_src;
