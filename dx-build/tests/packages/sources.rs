//! The GPU build compiles the same code as the host build.

use std::fs;

use crate::project::{Outcome, Project, assert_has, host, needs_rust_src, writing};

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
