//! Compiles a binary, test, example or benchmark for the GPU.
//!
//! Cargo builds what the target may use, and dx runs rustc on the target itself. Cargo would refuse
//! the tests of a package outside its workspace, would link the binaries first, and would stop at a
//! dependency that this target never names.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use dx_llvm::Rlib;
use serde_json::{Value, json};

use super::cargo::{self, Field, Report};
use super::diagnose::{self, DoesNotCompile};
use super::inner_cargo::Goal;
use super::library::Libraries;
use super::manifest::{ALLOW_ASM, ENTRIES};
use super::toolchain::{self, TARGET};
use super::watch::Inputs;
use super::{Built, Job, Session, dependencies, files};

const REPORT_UNKNOWN_CFGS: &str = "--force-warn=unexpected_cfgs";

/// rustc's error code for a binary with no `main`.
const NO_MAIN: &str = "E0601";

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Binary,
    Example,
    /// An integration test, or the unit tests of another target.
    Test,
    Bench,
}

impl Kind {
    pub fn word(self) -> &'static str {
        match self {
            Self::Binary => "binary",
            Self::Example => "example",
            Self::Test => "test",
            Self::Bench => "benchmark",
        }
    }

    fn of(target: &Value) -> Option<Self> {
        match target["kind"][0].text() {
            "bin" => Some(Self::Binary),
            "example" => Some(Self::Example),
            "test" => Some(Self::Test),
            "bench" => Some(Self::Bench),
            _ => None,
        }
    }
}

pub struct Target {
    pub kind: Kind,
    pub name: String,
    /// The folder that rustc runs in.
    folder: PathBuf,
    /// The crate's root, spelt as the host build spells it in a panic.
    source: PathBuf,
    /// The crate's name, edition, type and `cfg`s.
    flags: Vec<String>,
    /// What rustc gets beyond the environment of this process.
    variables: Vec<(String, String)>,
}

/// The root of a package's library, if it has one.
pub fn library_root(package: &Value) -> Option<PathBuf> {
    let is_library = |it: &&Value| Kind::of(it).is_none() && it["kind"][0] != "custom-build";
    package["targets"].items().iter().find(is_library).map(|library| library["src_path"].path())
}

impl Target {
    /// The targets of a member other than its library, as far as its features allow them.
    pub fn all_of(job: &Job, package: &Value) -> Vec<Self> {
        let is_enabled = |target: &&Value| {
            let required = target["required-features"].texts();
            required.iter().all(|name| name.contains('/') || job.features.contains(name))
        };
        let enabled = package["targets"].items().iter().filter(is_enabled);
        enabled.filter_map(|target| Self::of_manifest(job, package, target)).collect()
    }

    fn of_manifest(job: &Job, package: &Value, target: &Value) -> Option<Self> {
        let (kind, name) = (Kind::of(target)?, target["name"].text());
        let features = package["features"].as_object().into_iter().flatten();
        let features = Vec::from_iter(features.map(|(name, _)| format!("{name:?}")));
        let mut flags = vec![
            format!("--crate-name={}", name.replace('-', "_")),
            format!("--edition={}", target["edition"].text()),
            // The `cfg`s that the build script prints are not known while it runs. A crate that
            // tests one must fail here, or the two builds could differ.
            format!("--check-cfg=cfg(feature, values({}))", features.join(", ")),
            "--check-cfg=cfg(test, docsrs, dx_entries)".to_owned(),
            REPORT_UNKNOWN_CFGS.to_owned(),
        ];
        flags.extend(job.features.iter().map(|name| format!("--cfg=feature=\"{name}\"")));
        if matches!(kind, Kind::Test | Kind::Bench) {
            // With `harness = false` the crate's own `main` must count too.
            flags.extend(["--test".to_owned(), "-Clink-dead-code".to_owned()]);
        }
        let (root, folder) = (target["src_path"].path(), job.workspace.root.clone());
        let source = root.strip_prefix(&folder).unwrap_or(&root).to_owned();
        Some(Self { kind, name: name.to_owned(), folder, source, flags, variables: Vec::new() })
    }

    /// The crate that rustc is compiling for the host, with these arguments and in this folder.
    pub fn of_host(package: &Value, arguments: &[String], folder: PathBuf) -> Result<Self> {
        let is_root_of = |target: &Value, argument: &String| {
            let given = folder.join(argument).canonicalize().ok();
            given.is_some() && given == target["src_path"].path().canonicalize().ok()
        };
        let mut targets = package["targets"].items().iter();
        let found = targets
            .find_map(|it| Some((it, arguments.iter().find(|given| is_root_of(it, given))?)));
        let (target, source) = found.context("rustc is compiling no target of this package")?;

        let mut flags = Vec::new();
        for option in ["--crate-name", "--edition", "--cfg"] {
            let values = cargo::flag_values(arguments, option).into_iter();
            let values = values.filter(|value| !value.contains("getrandom_backend"));
            flags.extend(values.map(|value| format!("{option}={value}")));
        }
        let has_harness = arguments.iter().any(|argument| argument == "--test");
        if has_harness {
            flags.push("--test".to_owned());
        } else if cargo::flag_values(arguments, "--crate-type").iter().any(|&kind| kind != "bin") {
            flags.push("--crate-type=lib".to_owned());
        }
        let is_test = has_harness || flags.iter().any(|flag| flag == "--cfg=test");
        let kind = match Kind::of(target) {
            Some(Kind::Binary) if is_test => Kind::Test,
            kind => kind.unwrap_or(Kind::Test),
        };
        let name = target["name"].text().to_owned();
        Ok(Self { kind, name, source: source.into(), folder, flags, variables: Vec::new() })
    }

    /// Gives a build outside cargo the variables and `cfg`s that cargo and the build script would.
    pub fn set_environment(&mut self, variables: Vec<(String, String)>, cfgs: &[String]) {
        self.variables = variables;
        self.flags.retain(|flag| flag != REPORT_UNKNOWN_CFGS);
        self.flags.extend(cfgs.iter().map(|cfg| format!("--cfg={cfg}")));
    }

    pub fn root(&self) -> PathBuf {
        self.folder.join(&self.source)
    }

    /// Compiles the kernels and the open instances of this crate. Whether or not that succeeds,
    /// `inputs` gets the files and variables that rustc read for it.
    pub fn build(&self, job: &Job, inputs: &mut Inputs) -> Result<(Built, Libraries)> {
        let package = job.workspace.member(&job.package).context("the package is no member")?;
        let dev_dependencies = self.kind != Kind::Binary;
        let session = job.start(Goal::ForTarget { package, dev_dependencies })?;
        let libraries = &session.libraries;

        let mut flags = dependencies::extern_flags(job, package, dev_dependencies, libraries)?;
        // A library's unit tests are that library, and do not depend on it.
        let own = libraries.own(job);
        let replaced =
            own.filter(|own| own.root.canonicalize().ok() == self.root().canonicalize().ok());
        if let Some(own) = own.filter(|_| replaced.is_none()) {
            flags.extend(own.extern_flags(&own.crate_name));
        }
        let folder = job.folder.join("target");
        flags.push(ALLOW_ASM.into());
        let mut report = self.run_rustc(&session, &folder, &flags)?;
        // rustc refuses a feature that is turned on twice, so no later attempt may have the flag.
        if diagnose::errors(&report).any(diagnose::is_own_asm) {
            flags.retain(|flag| flag != ALLOW_ASM);
            report = self.run_rustc(&session, &folder, &flags)?;
        }
        // `main` may be under `#[dx_host]`. The crate's listed kernels must still be compiled.
        if diagnose::errors(&report).any(|error| diagnose::code(error) == NO_MAIN) {
            flags.push("-Zcrate-attr=no_main".into());
            report = self.run_rustc(&session, &folder, &flags)?;
        }
        if let Some(dep_info) = files::read_lossy_if_present(&folder.join("crate.d"))? {
            inputs.add_target(job, &self.folder, &dep_info)?;
        }

        let title = format!("the {} `{}`", self.kind.word(), self.name);
        if !report.success {
            let why = diagnose::explain_target(job, &title, &report, &libraries.report);
            return Err(DoesNotCompile::new(why, Inputs::default()).into());
        }
        if report.messages.iter().any(|it| diagnose::code(it) == "unexpected_cfgs") {
            let why = format!("{title} tests a `cfg` whose value dx-build cannot know");
            return Err(DoesNotCompile::new(why, Inputs::default()).into());
        }
        let bitcode = Rlib::read_bitcode(&folder.join("crate.bc"))?;
        let mut input = libraries.bitcode(bitcode, replaced, &session.sysroot)?;
        let crate_name = self.name.replace('-', "_");
        input.local_crates.push(crate_name.clone());
        session.compile(input, &crate_name)
    }

    /// Leaves `crate.bc` and `crate.d` in `output`, and reports as cargo would.
    fn run_rustc(&self, session: &Session<'_>, output: &Path, more: &[String]) -> Result<Report> {
        let job = session.job;
        files::empty_folder(output)?;
        let mut rustc = toolchain::rustc();
        rustc.current_dir(&self.folder).stdin(session.lock.share()?).env("DX_PTX_DIR", "");
        rustc.envs(self.variables.iter().cloned());
        rustc.arg(&self.source).args(&self.flags).args(more).args(["--target", TARGET, ENTRIES]);
        rustc.args(session.sysroot.flags()).args(session.libraries.search_flags());
        rustc.args(job.cfg_flags()).args(job.remap.direct_flags(&job.package));
        rustc.arg(format!("-Coverflow-checks={}", job.checks.overflow.of(&job.package.name)));
        rustc.arg(format!("-Cdebug-assertions={}", job.checks.assertions.of(&job.package.name)));
        rustc.args([
            "-Ccodegen-units=1",
            "-Zpanic-abort-tests",
            "--error-format=json",
            "-Awarnings",
        ]);
        rustc.arg("--out-dir").arg(output);
        for (kind, file) in [("llvm-bc", "crate.bc"), ("dep-info", "crate.d")] {
            rustc.arg(format!("--emit={kind}={}", output.join(file).display()));
        }

        let finished = rustc.output().context("cannot run rustc")?;
        let log = String::from_utf8_lossy(&finished.stderr).into_owned();
        let diagnostics = log.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
        // rustc ends with an error that only counts the others.
        let diagnostics =
            diagnostics.filter(|it| !it["message"].text().starts_with("aborting due to"));
        let messages = diagnostics.map(|it| json!({ "reason": "compiler-message", "message": it }));
        Ok(Report { success: finished.status.success(), messages: messages.collect(), log })
    }
}
