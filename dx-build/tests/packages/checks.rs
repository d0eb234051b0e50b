//! Overflow checks and debug assertions on the GPU follow the host build.

use crate::project::{Outcome, Project, holds_text, host, needs_rust_src, writing};

const OVERFLOW: &str = "attempt to add with overflow";
const ASSERTION: &str = "x is five";
const HELPER_OVERFLOW: &str = "attempt to multiply with overflow";

fn project(name: &str, profile: &str) -> Project {
    let source = writing("{ debug_assert!(x != 5, \"x is five\"); helper::triple(x + 9) }");
    let project = Project::new(name, &source, &format!("helper.path = 'helper'\n{profile}"));
    project.package(
        "helper",
        "helper",
        "#![no_std]\n#[inline(never)] pub fn triple(x: u32) -> u32 { x * 3 }",
        "",
    );
    project
}

/// Which of the kernel's overflow check, its assertion and the helper's check are in the PTX.
fn found(outcome: &Outcome, package: &str) -> [bool; 3] {
    let ptx = outcome.ptx(package);
    assert!(!holds_text(&ptx, "unsafe precondition"), "core's own checks are on");
    [OVERFLOW, ASSERTION, HELPER_OVERFLOW].map(|message| holds_text(&ptx, message))
}

#[test]
fn they_follow_the_profile() {
    needs_rust_src!();
    let project = project("profile", "[profile.dev]\n# here");
    assert_eq!(found(&project.check(), "profile"), [true; 3]);

    project.edit("Cargo.toml", "# here", "debug-assertions = false\noverflow-checks = true");
    assert_eq!(found(&project.check(), "profile"), [true, false, true]);

    // No file and no variable shows this one.
    let off = Outcome::of(project.cargo("check").arg("--config=profile.dev.overflow-checks=false"));
    assert_eq!(found(&off, "profile"), [false; 3]);
}

#[test]
fn they_follow_a_package_override() {
    needs_rust_src!();
    let project = project("overrides", "[profile.dev.package.helper]\noverflow-checks = false");
    assert_eq!(found(&project.check(), "overrides"), [true, true, false]);

    project.edit("Cargo.toml", "package.helper", "package.overrides");
    assert_eq!(found(&project.check(), "overrides"), [false, true, true]);

    project.edit("Cargo.toml", "package.overrides", "build-override");
    assert_eq!(found(&project.check(), "overrides"), [true; 3]);
}

#[test]
fn they_follow_rustflags() {
    needs_rust_src!();
    let mut cargo = project("flagged", "").cargo("check");
    cargo.args(["--target", &host()]).env("RUSTFLAGS", "-C overflow-checks=off");
    assert_eq!(found(&Outcome::of(&mut cargo), "flagged"), [false, true, false]);
}
