//! The PTX is made again when its inputs change, and only then.

use crate::project::{Outcome, Project, assert_has, needs_rust_src, writing};

#[test]
fn an_edit_to_a_helper_crate_reaches_the_ptx() {
    needs_rust_src!();
    let project = Project::new("edited", &writing("helper::VALUE"), "helper.path = 'my helper'");
    let source = "#![no_std]\npub const VALUE: u32 = include!(\"my value\") + cfg!(feature = \"more\") as u32;";
    project.package("my helper", "helper", source, "[features]\ndefault = []\nmore = []");
    project.write("my helper/src/my value", "1_000_010");
    assert_has(&project.check().ptx("edited"), &["1000010"]);

    project.write("README.md", "Not an input.");
    assert!(project.check().was_fresh());

    project.write("my helper/src/my value", "1_000_020");
    assert_has(&project.check().ptx("edited"), &["1000020"]);

    // Going back finds the libraries fresh, and must still find their PTX.
    for (from, to, expected) in [("[]", "['more']", "1000021"), ("['more']", "[]", "1000020")] {
        project.edit(
            "my helper/Cargo.toml",
            &format!("default = {from}"),
            &format!("default = {to}"),
        );
        assert_has(&project.check().ptx("edited"), &[expected]);
    }
}

#[test]
fn a_variable_that_a_kernel_reads_reaches_the_ptx() {
    needs_rust_src!();
    let project = Project::new("variable", &writing("1_000_000 + env!(\"WORD\").len() as u32"), "");
    for (word, expected) in [("one", "1000003"), ("three", "1000005")] {
        let outcome = Outcome::of(project.cargo("check").env("WORD", word));
        assert_has(&outcome.ptx("variable"), &[expected]);
    }
}

#[test]
fn a_cpu_build_needs_nothing_and_does_not_run_the_script_again() {
    let project = Project::new("cpu_only", &writing("x"), "");
    let cache = project.cpu_only().root.join("cache");
    let check = || Outcome::of(project.cargo("check").env("DX_CACHE_DIR", &cache));
    assert_eq!(check().ptx_folder("cpu_only").as_os_str(), "");
    assert!(!cache.exists());

    project.write("README.md", "Not an input.");
    assert!(check().was_fresh());
}
