//! The source paths that the PTX holds for its panics.

use std::path::Path;

use crate::project::{Outcome, Project, holds_text, host, needs_rust_src, repository, writing};

#[test]
fn a_panic_names_files_as_on_the_host() {
    needs_rust_src!();
    let project = Project::empty("places");
    project.write("Cargo.toml", "[workspace]\nmembers = ['crates/places']\nresolver = '3'");
    project.kernels(
        "crates/places",
        "places",
        &writing("(0..9).step_by(x as usize).sum::<u32>() / (x ^ 1)"),
        "",
    );
    let ptx = project.check().ptx("places");
    assert!(holds_text(&ptx, "crates/places/src/lib.rs"));
    assert!(!holds_text(&ptx, "/crates/places"));
    let commit = rustc_version::version_meta().unwrap().commit_hash.unwrap();
    assert!(holds_text(&ptx, &format!("/rustc/{commit}/library/core/src/")));
}

/// The kernel divides in a member, in a path dependency that is no member but lies below the
/// workspace, and in one that lies outside.
fn with_dependencies(name: &str) -> Project {
    let mut project = Project::empty(name);
    let divide = "#![no_std]\npub fn divide(x: u32) -> u32 { 1000 / x }";
    project.package("outside", "outside", divide, "[workspace]");
    project.package("app/below", "below", divide, "");
    let value = "outside::divide(x ^ 1) ^ below::divide(x ^ 2) ^ (7 / x)";
    let more =
        "outside.path = '../outside'\nbelow.path = 'below'\n[workspace]\nexclude = ['below']";
    project.kernels("app", name, &writing(value), more);
    std::fs::rename(project.root.join("Cargo.lock"), project.root.join("app/Cargo.lock")).unwrap();
    project.root.push("app");
    project
}

fn holds_path(ptx: &str, path: &Path) -> bool {
    holds_text(ptx, path.to_str().unwrap())
}

#[test]
fn embedded_ptx_hides_the_folders_that_the_host_build_hides() {
    needs_rust_src!();
    let project = with_dependencies("remapped");
    let above = project.root.parent().unwrap();
    let ptx = project.check().ptx("remapped");
    assert!(holds_path(&ptx, &above.join("outside/src/lib.rs")));
    assert!(holds_text(&ptx, "below/src/lib.rs") && !holds_text(&ptx, "/below/"));

    let mut cargo = project.cargo("check");
    let flags = format!("--remap-path-prefix\x1f{}=/hidden", above.display());
    cargo.args(["--target", &host()]).env("CARGO_ENCODED_RUSTFLAGS", flags);
    let ptx = Outcome::of(&mut cargo).ptx("remapped");
    assert!(holds_text(&ptx, "/hidden/outside/src/lib.rs"));
    assert!(!holds_path(&ptx, above) && !holds_text(&ptx, "/hidden/app"));
}

#[test]
fn a_stored_file_names_packages_and_not_the_builders_folders() {
    needs_rust_src!();
    let ptx = with_dependencies("trimmed").compile().unwrap().to_ptx();
    assert!(holds_text(&ptx, "outside-1.0.0/src/lib.rs") && holds_text(&ptx, "below/src/lib.rs"));
    assert!(!holds_path(&ptx, repository()));
    assert!(!holds_path(&ptx, Path::new(env!("CARGO_TARGET_TMPDIR"))));
}
