//! The GPU build compiles the same code as the host build.

use std::fs;

use crate::project::{Outcome, Project, assert_has, host, needs_rust_src, scratch, writing};

fn value(value: u32) -> String {
    format!("#![no_std]\npub const VALUE: u32 = {value};")
}

/// An application in `app/`, whose kernels lie outside its workspace as a registry's would. They
/// use the crate `scale` from a registry that only the application's configuration can find.
fn vendored(name: &str) -> Project {
    let mut project = Project::empty(name);
    let dependency = "scale = { version = '1', registry = 'private' }\n[workspace]";
    project.kernels("kernels", name, &writing("scale::VALUE"), dependency);
    project.package(
        "app",
        "app",
        "",
        &format!("[workspace]\n[dependencies]\n{name}.path = '../kernels'"),
    );
    project.write(
        "app/.cargo/config.toml",
        "registries.private.index = 'file:///absent'\n\
         source.private = { registry = 'file:///absent', replace-with = 'vendored' }\n\
         source.vendored.directory = 'vendor'",
    );
    fs::rename(project.root.join("Cargo.lock"), project.root.join("app/Cargo.lock")).unwrap();
    project.root.push("app");
    publish(&project, "1.0.0", 1_000_001);
    project
}

fn publish(project: &Project, version: &str, number: u32) {
    let folder = format!("vendor/scale-{version}");
    project.package(&folder, "scale", &value(number), "");
    project.edit(&format!("{folder}/Cargo.toml"), "1.0.0", version);
    project.write(&format!("{folder}/.cargo-checksum.json"), r#"{"files": {}}"#);
}

#[test]
fn a_vendored_build_finds_its_sources() {
    needs_rust_src!();
    assert_has(&vendored("vendored").check().ptx("vendored"), &["1000001"]);
}

#[test]
fn the_lock_file_is_carried_over() {
    needs_rust_src!();
    let project = vendored("locked");
    let lock = |arguments: &[&str]| {
        let mut cargo = std::process::Command::new(env!("CARGO"));
        Outcome::of(cargo.args(["update", "--offline"]).args(arguments).current_dir(&project.root))
            .passed();
    };
    lock(&["--workspace"]);
    publish(&project, "1.1.0", 1_000_002);
    assert_has(&project.check().ptx("locked"), &["1000001"]);

    lock(&["scale"]);
    assert_has(&project.check().ptx("locked"), &["1000002"]);
}

#[test]
fn a_patch_is_carried_over_from_the_workspace_that_is_named() {
    needs_rust_src!();
    let project = vendored("patched");
    project.package("fork", "scale", &value(1_000_003), "");
    project.edit("Cargo.toml", "[workspace]", "[workspace]\n[patch.private]\nscale.path = 'fork'");
    let check = |workspace: &str| {
        Outcome::of(
            project
                .cargo("check")
                .env_remove("PWD")
                .env("DX_WORKSPACE", project.root.join(workspace)),
        )
    };
    assert_has(&check("").ptx("patched"), &["1000003"]);
    check("fork").failed_with(&["DX_WORKSPACE", "no Cargo.lock that lists `patched`"]);
}

#[test]
fn the_packages_features_and_cfgs_are_carried_over() {
    needs_rust_src!();
    let source = writing(
        "1_000_000 + 100 * cfg!(feature = \"usual\") as u32 + 10 * cfg!(feature = \"Odd-one\") as u32 + cfg!(given) as u32",
    );
    let features = "[features]\ndefault = ['usual']\nusual = []\nOdd-one = []";
    let mut cargo = Project::new("featured", &source, features).cargo("check");
    cargo.args(["--no-default-features", "--features=Odd-one", "--target", &host()]);
    assert_has(&Outcome::of(cargo.env("RUSTFLAGS", "--cfg given")).ptx("featured"), &["1000011"]);
}

/// The application lies around the target folder, which is then all that leads to it.
#[test]
fn a_feature_that_only_the_application_turns_on_is_reported() {
    needs_rust_src!();
    let inner = Project::empty("unified");
    inner.write("Cargo.toml", "[workspace]\nmembers = ['kernels', 'helper']\nresolver = '3'");
    inner.package("helper", "helper", &value(1), "[features]\nfast = []\nstd = []");
    inner.kernels("kernels", "unified", &writing("helper::VALUE"), "helper.path = '../helper'");

    let app = Project { root: scratch() };
    let manifest = "[workspace]\nexclude = ['unified']\n[dependencies]\nunified.path = 'unified/kernels'\n\
                    helper = { path = 'unified/helper', features = ['fast', 'std'] }";
    app.package(".", "app", "", manifest);
    fs::rename(inner.root.join("Cargo.lock"), app.root.join("Cargo.lock")).unwrap();
    let check = || {
        let mut cargo = app.cargo("check");
        Outcome::of(
            cargo.env_remove("PWD").arg("--config").arg(inner.root.join(".cargo/config.toml")),
        )
    };

    let log = check().passed().log.clone();
    assert_has(&log, &["`app` turns on the feature `fast` of `helper`", "manifest of `unified`"]);
    assert!(!log.contains("`std`"), "{log}");

    inner.edit("kernels/Cargo.toml", "helper.path", "helper.features = ['fast']\nhelper.path");
    assert!(!check().passed().log.contains("turns on"));
}

#[test]
fn two_crates_may_each_have_a_kernel_of_one_name() {
    needs_rust_src!();
    let project = Project::new(
        "upper",
        &format!("{}pub use lower::k as other;", writing("1_000_001")),
        "lower.path = 'lower'",
    );
    project.kernels("lower", "lower", &writing("1_000_002"), "");
    let outcome = project.check();
    for (package, own, other) in [("upper", "1000001", "1000002"), ("lower", "1000002", "1000001")]
    {
        let ptx = outcome.ptx(package);
        assert!(ptx.contains(own) && !ptx.contains(other), "{ptx}");
    }
}
