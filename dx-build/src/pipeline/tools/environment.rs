//! What cargo would give the rustc of a binary or an example. In a real build, dx inherits it.

use anyhow::{Context, Result};
use semver::Version;
use serde_json::Value;

use crate::pipeline::Job;
use crate::pipeline::cargo::{self, Field, Report};
use crate::pipeline::sources::Sources;
use crate::pipeline::target::{Kind, Target};

/// The fields of a manifest that become `CARGO_PKG_*` as they are.
const TEXT_FIELDS: [&str; 9] = [
    "name",
    "version",
    "description",
    "homepage",
    "repository",
    "license",
    "license_file",
    "rust_version",
    "readme",
];

pub struct Environment {
    pub variables: Vec<(String, String)>,
    /// The `cfg`s that the build script sets.
    pub cfgs: Vec<String>,
}

impl Environment {
    pub fn of(job: &Job, member: &Value, target: &Target) -> Result<Self> {
        let (mut variables, mut cfgs) = (Vec::new(), Vec::new());
        let mut set = |name: &str, value: &str| variables.push((name.to_owned(), value.to_owned()));
        for field in TEXT_FIELDS {
            set(&format!("CARGO_PKG_{}", field.to_uppercase()), member[field].text());
        }
        let version = Version::parse(&job.package.version)?;
        set("CARGO_PKG_VERSION_MAJOR", &version.major.to_string());
        set("CARGO_PKG_VERSION_MINOR", &version.minor.to_string());
        set("CARGO_PKG_VERSION_PATCH", &version.patch.to_string());
        set("CARGO_PKG_VERSION_PRE", &version.pre);
        set("CARGO_PKG_AUTHORS", &member["authors"].texts().join(":"));
        set("CARGO_MANIFEST_PATH", member["manifest_path"].text());
        set("CARGO_MANIFEST_DIR", &job.package.folder.to_string_lossy());
        set("CARGO_BIN_NAME", &target.name);
        set("CARGO_CRATE_NAME", &target.name.replace('-', "_"));

        if script_may_feed_rustc(member) {
            let script = run_script(job, member, target)?;
            set("OUT_DIR", script["out_dir"].text());
            // With dx-build's own variables, the macros would start another GPU build.
            for pair in script["env"].items().iter().filter(|it| !it[0].text().starts_with("DX_")) {
                set(pair[0].text(), pair[1].text());
            }
            cfgs = script["cfgs"].texts();
        }
        Ok(Self { variables, cfgs })
    }
}

/// Whether the build script may generate a file, or print `cargo::rustc-env` or `rustc-cfg`.
/// Running it takes a build for the host, so a script that only calls dx-build is not run.
fn script_may_feed_rustc(member: &Value) -> bool {
    let is_other_tool = |it: &Value| it["kind"] == "build" && it["name"] != "dx-build";
    let script = member["targets"].items().iter().find(|it| it["kind"][0] == "custom-build");
    script.is_some_and(|script| {
        let sources = Sources::of(&script["src_path"].path());
        sources.mentions("OUT_DIR")
            || sources.mentions("rustc")
            || member["dependencies"].items().iter().any(is_other_tool)
    })
}

/// Has cargo run the build script, and returns its `build-script-executed` message. If the target
/// then fails to compile, so will its GPU build, which reports that.
fn run_script(job: &Job, member: &Value, target: &Target) -> Result<Value> {
    let mut check = cargo::command(&job.package.folder);
    check.args(["check", "--release", "--message-format=json", "--no-default-features"]);
    check.args(["--package", member["id"].text(), "--features", &job.features.join(",")]);
    check.args([if target.kind == Kind::Example { "--example" } else { "--bin" }, &target.name]);
    cargo::confine(&mut check, &job.folder.join("host"))?;
    let report = Report::of(&mut check)?;
    let mut scripts = report.with_reason("build-script-executed");
    let own = scripts.find(|script| script["package_id"] == member["id"]).cloned();
    own.with_context(|| {
        format!("the build script of `{}` failed\n{}", job.package.name, report.failure())
    })
}
