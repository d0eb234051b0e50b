//! What a dependency's build script reads is an input of the PTX, wherever cargo records it.

use std::fs;
use std::path::{Path, PathBuf};

use crate::project::{Outcome, Project, assert_has, needs_rust_src, scratch, writing};

/// A kernel that writes the value of `expression`, which its helper's build script computes after
/// it has printed `directive`.
fn scripted(name: &str, directive: &str, expression: &str) -> Project {
    let dependency = format!("helper = {{ path = 'helper', package = '{name}-helper' }}");
    let project = Project::new(name, &writing("1_000_000 + helper::VALUE"), &dependency);
    let source = "#![no_std]\npub const VALUE: u32 = env!(\"VALUE\").len() as u32;";
    project.package("helper", &format!("{name}-helper"), source, "");
    let script = format!(
        "fn main() {{
            println!({directive:?});
            println!(\"cargo::rustc-env=VALUE={{}}\", {expression});
        }}"
    );
    project.write("helper/build.rs", &script);
    project
}

/// The script reads one variable when it runs, and one when it is compiled.
fn reading_variables(name: &str) -> Project {
    let expression = "std::env::var(\"RUN\").unwrap() + env!(\"COMPILE\")";
    scripted(name, "cargo::rerun-if-env-changed=RUN", expression)
}

fn check_with(project: &Project, run: &str, compile: &str) -> Outcome {
    Outcome::of(project.cargo("check").env("RUN", run).env("COMPILE", compile))
}

fn assert_variables_are_watched(project: &Project, name: &str) {
    assert_has(&check_with(project, "a", "a").ptx(name), &["1000002"]);
    assert!(check_with(project, "a", "a").was_fresh());
    assert_has(&check_with(project, "abc", "a").ptx(name), &["1000004"]);
    assert_has(&check_with(project, "abc", "abc").ptx(name), &["1000006"]);
}

/// The files that hold the stdout of a package's build script in the GPU build, in either layout.
fn saved_stdouts(package: &str) -> Vec<PathBuf> {
    let list = |folder: &Path| fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut files = Vec::new();
    for folder in list(&scratch().join("target/dx/nvptx64-nvidia-cuda/dx/build")) {
        if folder.file_name().unwrap().to_str().unwrap().starts_with(package) {
            files.push(folder.join("output"));
            files.extend(list(&folder).map(|unit| unit.join("run/stdout")));
        }
    }
    files.retain(|file| file.is_file());
    files
}

#[test]
fn a_variable_that_a_build_script_reads_reaches_the_ptx() {
    needs_rust_src!();
    assert_variables_are_watched(&reading_variables("script_variables"), "script_variables");
}

#[test]
fn variables_are_watched_in_the_layout_of_cargo_1_100() {
    needs_rust_src!();
    let project = reading_variables("new_layout");
    // Before it is the default, only the inner cargo obeys this, as it may use unstable features.
    let setting = "unstable.build-dir-new-layout = true\n[profile.dev]";
    project.edit(".cargo/config.toml", "[profile.dev]", setting);
    assert_variables_are_watched(&project, "new_layout");
    let saved = saved_stdouts("new_layout-helper");
    assert!(saved.iter().any(|file| file.ends_with("run/stdout")), "{saved:?}");
}

#[test]
fn a_script_that_names_no_inputs_depends_on_its_whole_package() {
    needs_rust_src!();
    let project = scripted("unnamed", "", "std::fs::read_to_string(\"table\").unwrap()");
    project.write("helper/table", "one");
    assert_has(&project.check().ptx("unnamed"), &["1000003"]);
    assert!(project.check().was_fresh());
    project.write("helper/table", "three");
    assert_has(&project.check().ptx("unnamed"), &["1000005"]);
}

#[test]
fn a_file_that_a_script_waits_for_is_noticed_when_it_appears() {
    needs_rust_src!();
    let expression = "std::fs::read_to_string(\"table\").unwrap_or(\"a\".into())";
    let project = scripted("awaited", "cargo:rerun-if-changed=table", expression);
    assert_has(&project.check().ptx("awaited"), &["1000001"]);
    project.write("helper/table", "three");
    assert_has(&project.check().ptx("awaited"), &["1000005"]);
}

#[test]
fn relative_dep_info_does_not_hide_a_source() {
    needs_rust_src!();
    let project =
        Project::new("basedir", &writing("1_000_000 + helper::VALUE"), "helper.path = 'helper'");
    project.package("helper", "helper", "#![no_std]\npub const VALUE: u32 = 1;", "");
    let setting = "build.dep-info-basedir = 'helper'\n[profile.dev]";
    project.edit(".cargo/config.toml", "[profile.dev]", setting);
    assert_has(&project.check().ptx("basedir"), &["1000001"]);
    project.edit("helper/src/lib.rs", "= 1", "= 2");
    assert_has(&project.check().ptx("basedir"), &["1000002"]);
}

/// A wrapper that moves a build script's saved stdout stands in for a cargo with an unknown layout.
#[test]
#[cfg(unix)]
fn inputs_that_cannot_be_found_make_every_build_run_the_script() {
    use std::os::unix::fs::PermissionsExt;

    needs_rust_src!();
    let project = reading_variables("hidden");
    let moving_cargo = format!(
        r#"#!/bin/sh
        '{}' "$@" || exit
        cd '{}' 2>/dev/null || exit 0
        for file in hidden-helper*/output hidden-helper/*/run/stdout; do
            if [ -f "$file" ]; then
                mv "$file" "$file.moved"
            fi
        done"#,
        env!("CARGO"),
        scratch().join("target/dx/nvptx64-nvidia-cuda/dx/build").display(),
    );
    let stand_in = project.write("cargo.sh", &moving_cargo).root.join("cargo.sh");
    fs::set_permissions(&stand_in, fs::Permissions::from_mode(0o755)).unwrap();
    let script = format!(
        "fn main() {{ unsafe {{ std::env::set_var(\"CARGO\", {stand_in:?}) }}; dx_build::build() }}"
    );
    project.write("build.rs", &script);

    let outcome = check_with(&project, "a", "a");
    assert_has(&outcome.ptx("hidden"), &["1000002"]);
    assert_has(&outcome.log, &["what `helper` depends on", "update dx"]);
    assert_has(&check_with(&project, "abc", "a").ptx("hidden"), &["1000004"]);
}

#[test]
fn an_unreadable_lock_file_is_not_passed_over() {
    let project = Project::new("unreadable_lock", &writing("x"), "");
    // The search for the workspace starts from `PWD`, and comes to this first.
    project.write("nested/Cargo.lock/not a file", "");
    let mut cargo = project.cargo("check");
    Outcome::of(cargo.env("PWD", project.root.join("nested"))).failed_with(&[
        "set DX_WORKSPACE",
        "cannot read",
        "nested/Cargo.lock",
    ]);
}
