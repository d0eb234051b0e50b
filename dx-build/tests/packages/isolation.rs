//! The inner cargo neither waits for the outer one nor takes on its settings.

use crate::project::{Outcome, Project, assert_has, host, needs_rust_src, scratch, writing};

#[test]
fn inherited_target_folders_cause_no_deadlock_and_one_inner_folder_is_shared() {
    needs_rust_src!();
    let project = Project::new("left", &writing("1_000_001"), "right.path = 'right'");
    project.kernels("right", "right", &writing("1_000_002"), "");
    let target = scratch().join("target");
    project.edit(
        ".cargo/config.toml",
        "[profile.dev]",
        &format!("build.build-dir = '{}'\n[profile.dev]", target.display()),
    );
    let outcome = Outcome::of(project.cargo("check").env("CARGO_BUILD_BUILD_DIR", &target));
    assert_has(&outcome.ptx("left"), &["1000001"]);
    assert_has(&outcome.ptx("right"), &["1000002"]);

    let inner = target.join("dx/nvptx64-nvidia-cuda/dx");
    assert!(inner.join("libleft.rlib").exists() && inner.join("libright.rlib").exists());
}

#[test]
fn outer_settings_do_not_change_the_ptx() {
    needs_rust_src!();
    let project =
        Project::new("settings", &writing("(0..x).fold(1, |a, b| (a ^ b).rotate_left(3))"), "");
    let plain = project.check().ptx("settings");

    project.edit(
        ".cargo/config.toml",
        "[profile.dev]",
        "[profile.release]\nlto = 'off'\nopt-level = 0\ndebug = 2\n[profile.dev]",
    );
    let mut cargo = project.cargo("check");
    // With a target named, the flags spare dx-build and its dependencies a second compilation.
    cargo.args(["--target", &host()]).env("RUSTFLAGS", "-g -Ctarget-cpu=native");
    cargo.env("CARGO_PROFILE_RELEASE_LTO", "off").env("CARGO_PROFILE_DX_OPT_LEVEL", "0");
    assert_eq!(Outcome::of(&mut cargo).ptx("settings"), plain);
}

#[test]
fn inner_build_scripts_see_neither_the_hosts_variables_nor_clippy() {
    needs_rust_src!();
    let source = format!(
        "{}#[cfg(all(clippy, target_arch = \"nvptx64\"))] compile_error!(\"clippy\");",
        writing("helper::VALUE")
    );
    let project = Project::new(
        "variables",
        &source,
        "helper.path = 'helper'\n[features]\ndefault = ['outer']\nouter = []",
    );
    project.package(
        "helper",
        "helper",
        "#![no_std]\npub const VALUE: u32 = 1_000_000 + env!(\"LEAKS\").len() as u32;",
        "",
    );
    project.write(
        "helper/build.rs",
        r#"fn main() {
            let names = ["CARGO_FEATURE_OUTER", "CARGO_CFG_UNIX", "CARGO_CFG_WINDOWS", "DEP_DX_STD_PTX"];
            let leaks: String = names.into_iter().filter(|name| std::env::var(name).is_ok()).collect();
            println!("cargo::rustc-env=LEAKS={leaks}");
        }"#,
    );
    assert_has(&Outcome::of(&mut project.cargo("clippy")).ptx("variables"), &["1000000"]);
}

#[test]
fn docs_rs_gets_no_ptx() {
    let project = Project::new("documented", &writing("x"), "");
    let outcome = Outcome::of(project.cargo("check").env("DOCS_RS", "1"));
    assert_eq!(outcome.ptx_folder("documented").as_os_str(), "");
}

#[test]
fn the_script_does_nothing_when_it_runs_for_the_gpu() {
    let project = Project::new("reentered", &writing("x"), "");
    let outcome = Outcome::of(project.cpu_only().cargo("check").arg("--lib"));
    let scripts =
        outcome.passed().messages.iter().filter(|line| line["target"]["kind"][0] == "custom-build");
    let mut own = scripts.filter(|line| line["package_id"].as_str().unwrap().contains("reentered"));
    let script = own.next().unwrap()["filenames"][0].as_str().unwrap();

    let mut script = std::process::Command::new(script);
    let output = script
        .env("CARGO_CFG_TARGET_ARCH", "nvptx64")
        .env("DEP_DX_STD_PTX", "true")
        .output()
        .unwrap();
    let said = String::from_utf8(output.stdout).unwrap();
    assert!(said.ends_with("DX_PTX_DIR=\n") && !said.contains("error"), "{said}");
}
