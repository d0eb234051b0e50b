//! What the host build embeds for each kernel.

use std::fs;
use std::process::Command;

use crate::project::{Outcome, Project, entries, library, needs_rust_src};

#[test]
fn each_name_has_one_file_and_unchanged_files_are_left_alone() {
    needs_rust_src!();
    // Some file systems could not tell own files of `k` and `K` apart.
    let source = library(
        "#[dx_global(T = [u8, u16])] pub fn k<T: Pod>(_: T) {} #[dx_global] pub fn K() {}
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
    names.retain(|name| name.to_string_lossy().ends_with(".ptx"));
    names.sort();
    assert_eq!(names, ["after.ptx", "k.ptx"]);
    assert_eq!(written(), first);
}

/// Kernels of one name: four from one line of one macro, a generic one, and two in one module.
const SAME_NAMES: &str = "
    macro_rules! modules {
        ($($name:ident)*) => {$(pub mod $name { #[dx_std::dx_global] pub fn k() {} })*};
    }
    modules!(first second r#type unused);
    pub mod generic { #[dx_std::dx_global(T = [u8, u16])] pub fn k<T: dx_std::Pod>(_: T) {} }
    pub fn inner() -> dx_std::Kernel<()> { #[dx_global] fn k() {} dx_std::Kernel::of(k) }
    #[dx_global] pub fn k() {}";

/// It fails unless each kernel's own PTX is there for the runtime to find.
const MAIN: &str = r#"
    use dx_std::Kernel;
    use same_names::*;
    fn main() {
        for kernel in [
            Kernel::of(first::k).__instance(),
            Kernel::of(second::k).__instance(),
            Kernel::of(r#type::k).__instance(),
            Kernel::of(generic::k::<u8>).__instance(),
            Kernel::of(generic::k::<u16>).__instance(),
            Kernel::of(k).__instance(),
            inner().__instance(),
        ] {
            assert!(kernel.ptx.contains(&format!("path={} line={} ", kernel.path, kernel.line)));
        }
    }"#;

#[test]
fn kernels_of_one_name_are_each_embedded_once() {
    needs_rust_src!();
    let project = Project::new("same_names", &library(SAME_NAMES), "");
    project.write("src/main.rs", MAIN);
    for opt_level in [0, 3] {
        let setting = format!("--config=profile.dev.package.same_names.opt-level={opt_level}");
        let outcome = Outcome::of(project.cargo("build").arg(setting));
        let mut messages = outcome.passed().messages.iter();
        let program = messages.find_map(|message| message["executable"].as_str()).unwrap();
        assert!(Command::new(program).status().unwrap().success());

        let binary = fs::read(program).unwrap();
        let text = String::from_utf8_lossy(&binary);
        let copies = |path| text.matches(&format!("// dx.kernel path=same_names::{path} ")).count();
        for path in ["first::k", "second::k", "r#type::k", "generic::k<u8>", "generic::k<u16>"] {
            assert_eq!(copies(path), 1, "{path} at opt-level {opt_level}");
        }
        assert_eq!((copies("k"), copies("unused::k")), (2, 0), "at opt-level {opt_level}");

        let is_optimised = outcome.variables("same_names").contains_key("DX_OPTIMISED");
        assert_eq!(is_optimised, opt_level == 3, "only then has each kernel a copy for AVX2");
    }
}
