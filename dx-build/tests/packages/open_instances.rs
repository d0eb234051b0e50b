//! The launches of a program decide which instances of a generic kernel are built.

use std::process::Command;

use crate::program::{BACKENDS, PRELUDE, mapping, needs_opencl, output_of, runtime};
use crate::project::{Project, assert_has, scratch};

/// A crate with the generic kernel `double`, in the folder `library`.
fn add_library(project: &Project, name: &str) -> String {
    let kernel = mapping("double<T: dx_std::Pod + std::ops::Add<Output = T>>", "T", "x + x");
    let wrapper = "pub fn own() -> Vec<u16> { run!(double::<u16>, [4u16]) }
        pub fn twice<T: dx_std::Pod + std::ops::Add<Output = T>>(x: T) -> T { run!(double::<T>, [x])[0] }";
    project.kernels("library", name, &format!("{PRELUDE}\n{kernel}\n{wrapper}"), &runtime());
    format!("library = {{ package = '{name}', path = 'library' }}")
}

/// A type whose sum is a product, with no macro of dx.
fn product(name: &str) -> String {
    format!(
        "#[derive(Clone, Copy, Debug)] #[repr(C)] pub struct {name}(pub u32);
        unsafe impl dx_std::Pod for {name} {{}}
        impl std::ops::Add for {name} {{
            type Output = Self;
            fn add(self, other: Self) -> Self {{ Self(self.0 * other.0) }}
        }}"
    )
}

fn with_library(name: &str, main: &str) -> Project {
    let project = Project::program(name, main, "MORE");
    let line = add_library(&project, &format!("{name}_library"));
    project.edit("Cargo.toml", "MORE", &line);
    project
}

#[test]
fn a_crate_with_no_macro_launches_a_librarys_kernel_at_its_own_type() {
    needs_opencl!();
    // The GPU's `std` has no such handles, so rustc could take what follows them for dead code.
    let main = "fn main() -> std::io::Result<()> {
        let _file = std::fs::File::open(\"Cargo.toml\")?;
        let first = std::thread::spawn(|| library::twice(Mine(5))).join().unwrap();
        println!(\"{:?} {first:?} {:?}\", run!(library::double::<f32>, [1.5f32]), library::own());
        Ok(())
    }";
    let project = with_library("no_macro", &(product("Mine") + main));
    project.write("tests/own.rs", "#[test] fn runs() { assert_eq!(library::twice(3i8), 6) }");
    project.write(
        "examples/hosted.rs",
        "use std::os::unix::net as _; fn main() { library::twice(1u8); }",
    );
    project.prints("run", "[3.0] Mine(25) [8]");
    project.prints("test --test own", "1 passed");
    project.fails("run --example hosted", &["double<u8>", "the example `hosted` does not compile"]);

    project
        .edit("src/main.rs", "self.0 * other.0", "self.0 * other.0 + 1")
        .prints("run", "Mine(26)");

    project.write("src/main.rs", "fn main() { if cfg!(unix) { library::twice(1u64); } }");
    project.fails("run", &["double<u64>", "no PTX", "`cfg!`", "value: library/src/lib.rs:16:"]);
}

#[test]
fn a_list_leaves_a_kernel_open() {
    needs_opencl!();
    let kernel =
        mapping("add<const N: u32>", "u32", "x + N").replace("dx_global]", "dx_global(N = [1])]");
    let project = Project::new("listed", &kernel, &runtime());
    let main = "fn main() { println!(\"{:?}\", [run!(listed::add::<1>, [3u32]), run!(listed::add::<2>, [3u32])]) }";
    project.write("src/main.rs", &format!("{PRELUDE}{main}")).prints("run", "[[4], [5]]");
    let stored = project.compile().unwrap();
    assert_eq!(Vec::from_iter(stored.kernels().map(|kernel| &kernel.path)), ["listed::add<1>"]);
}

#[test]
fn two_instances_of_one_name_are_refused() {
    needs_opencl!();
    let block = format!("{{ {} library::twice(Mine(5)); }}", product("Mine"));
    let project = with_library("namesakes", &format!("fn main() {{ {block} {block} }}"));
    project.fails("build", &["double<namesakes::main::Mine>", "rename one"]);

    // The library and the binary have one name.
    let source =
        |name| format!("{} pub fn {name}() {{ library::twice(Mine(5)); }}", product("Mine"));
    project.write("src/lib.rs", &source("go")).write("src/main.rs", &source("main"));
    project.fails("build", &["two crates of one name", "rename one"]);
}

#[test]
fn a_shared_library_holds_its_instances() {
    needs_opencl!();
    let project = with_library("plugin", "fn main() {}");
    project.edit("Cargo.toml", "[workspace]", "[lib]\ncrate-type = ['cdylib']\n[workspace]");
    let export =
        "#[unsafe(no_mangle)] extern \"C\" fn square(x: u32) -> u32 { library::twice(Mine(x)).0 }";
    project.write("src/lib.rs", &(product("Mine") + export));
    output_of(&mut project.on("opencl", "build --lib"));

    let source = "#include <stdio.h>\nunsigned square(unsigned);\nint main() { printf(\"got %u\", square(7)); }";
    project.write("caller.c", source);
    let mut cc = Command::new("cc");
    cc.current_dir(&project.root).args(["caller.c", "-o", "caller"]);
    output_of(cc.arg(scratch().join("target/debug/libplugin.so")));
    for backend in BACKENDS {
        let mut caller = Command::new(project.root.join("caller"));
        assert_has(&output_of(caller.env("DX_BACKEND", backend)), &["got 49"]);
    }
}

#[test]
fn a_crate_with_no_macro_cannot_read_what_its_build_script_makes() {
    needs_opencl!();
    let main = "fn main() { println!(\"{:?}\", library::twice(Mine(5))) }";
    let project = with_library("generated", &(product("Mine") + main));
    let script = r#"fn main() {
        dx_build::build();
        std::fs::write(std::env::var("OUT_DIR").unwrap() + "/value.rs", "100").unwrap();
        println!("cargo::rustc-env=SCRIPTED=yes");
    }"#;
    project.write("build.rs", script);
    let variable = "option_env!(\"SCRIPTED\").is_some() as u32";
    project.edit("src/main.rs", "self.0 * other.0", &format!("other.0 + {variable}"));
    project.fails("run", &["reads `SCRIPTED`", "dx_instances!"]);
    project.edit("src/main.rs", variable, "include!(concat!(env!(\"OUT_DIR\"), \"/value.rs\"))");
    project.fails("run", &["value.rs", "dx_instances!"]);
    assert!(!project.fails("run", &[]).contains("Compiling"));
    project
        .edit("src/main.rs", "fn main", "dx_std::dx_instances!(); fn main")
        .prints("run", "Mine(105)");
}

#[test]
fn two_versions_of_a_library_do_not_share_an_instance() {
    needs_opencl!();
    let project = Project::empty("versions");
    for (folder, version) in [("one", "1"), ("two", "2")] {
        let kernel = mapping("add<const N: u32>", "u32", &format!("x + N * {version}"));
        let source =
            format!("{PRELUDE}{kernel} pub fn own() -> u32 {{ run!(add::<1>, [0u32])[0] }}");
        project.kernels(folder, "twice_released", &source, &runtime());
        project.edit(&format!("{folder}/Cargo.toml"), "1.0.0", &format!("{version}.0.0"));
    }
    let line = |name| format!("{name} = {{ package = 'twice_released', path = '{name}' }}\n");
    let more = format!(
        "[workspace]\nexclude = ['one', 'two']\n[dependencies]\n{}{}",
        line("one"),
        line("two")
    );
    project.package(".", "versions", "", &more);
    project.write("src/main.rs", "fn main() { one::own(); two::own(); }");
    project.fails("run", &["two versions of `twice_released`"]);
}

#[test]
fn a_fix_in_a_dependency_ends_a_failure_that_waited_for_its_launch() {
    needs_opencl!();
    let main = "fn main() { println!(\"{:?}\", waiting::square()) }";
    let project = with_library("waiting", main);
    let source = format!(
        "{}\npub fn square() -> Mine {{ library::twice(Mine(helper::VALUE)) }}",
        product("Mine")
    );
    let value = "pub const VALUE: u32 = 3;";
    project.package("helper", "helper", &format!("{value} pub use std::os::unix;"), "");
    project.edit("Cargo.toml", "library = ", "helper.path = 'helper'\nlibrary = ");
    project.write("src/lib.rs", &source).fails("run", &["it has no PTX", "`helper`"]);
    project.write("helper/src/lib.rs", value).prints("run", "Mine(9)");
}
