//! The PTX is made again when its inputs change, and only then.

use std::fs;

use crate::project::{Outcome, Project, assert_has, entries, library, needs_rust_src, writing};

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
fn each_name_has_one_file_and_unchanged_files_are_left_alone() {
    needs_rust_src!();
    let source = library(
        "#[dx_global(T = [u8, u16])] pub fn k<T: Pod>(_: T) {}
         pub mod inner { #[dx_std::dx_global] pub fn K() {} }
         #[dx_global] pub fn before() {}",
    );
    let project = Project::new("files", &source, "");
    let outcome = project.check();
    assert_eq!(entries(&outcome.ptx("files")).len(), 3);
    let folder = outcome.ptx_folder("files");
    let written = || folder.join("k.ptx").metadata().unwrap().modified().unwrap();
    let first = written();

    project.edit("src/lib.rs", "before", "after").check().passed();
    let mut names: Vec<_> =
        fs::read_dir(&folder).unwrap().map(|file| file.unwrap().file_name()).collect();
    names.sort();
    assert_eq!(names, ["after.ptx", "k.ptx"]);
    assert_eq!(written(), first);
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
