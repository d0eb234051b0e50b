//! Kernels live in any target of a package, beside host code.

use crate::program::{PRELUDE, mapping, needs_opencl, output_of, runtime};
use crate::project::{Project, assert_has};

/// Source that compiles for the host alone.
const SOCKET: &str = "#[allow(unused)] use std::os::unix::net::UnixStream;";

fn printing(value: &str) -> String {
    format!("{}\nfn main() {{ println!(\"{{:?}}\", run!(k, [3u32])) }}", mapping("k", "u32", value))
}

#[test]
fn a_binary_holds_kernels_and_follows_edits() {
    needs_opencl!();
    let project = Project::program("one_file", &printing("x + value::VALUE"), "");
    let modules = "#[cfg_attr(target_arch = \"nvptx64\", path = \"gpu.rs\")] mod value;\nfn main";
    project.edit("src/main.rs", "fn main", modules);
    project.write("src/value.rs", "pub const VALUE: u32 = 10;");
    project.write("src/gpu.rs", "pub const VALUE: u32 = 10;");
    project.prints("run", "[13]");
    let again = output_of(&mut project.on("opencl", "run"));
    assert!(!again.contains("Compiling"), "{again}");

    project.edit("src/main.rs", "x + value", "x * value").prints("run", "[30]");
    project.edit("src/gpu.rs", "10", "11");
    assert_has(&output_of(&mut project.on("opencl", "run")), &["[33]"]);

    // rustc's own report of a mistake stands alone.
    let output = project.edit("src/main.rs", "x * value", "1.5 * value").fails("build", &["E0277"]);
    assert!(!output.contains("GPU"), "{output}");

    project.edit("src/main.rs", "1.5 * value", "std::process::id() + x * value");
    project.fails("build", &["`one_file::k`", "std::process::id", "src/main.rs"]);
}

#[test]
fn each_target_has_its_own_kernels() {
    needs_opencl!();
    let test = |value: &str, expected: u32| {
        let kernel = mapping("k", "u32", value);
        format!(
            "{PRELUDE}\n{kernel}\n#[test] fn runs() {{ assert_eq!(run!(k, [3u32]), [{expected}]) }}"
        )
    };
    let kernel = mapping("k", "u32", "x + 1");
    let unit_tests = test("x + helper::VALUE", 10);
    let library = format!("{kernel}\n#[cfg(test)] mod tests {{ {unit_tests} }}");
    let more = format!(
        "{}[dev-dependencies]\nhelper.path = 'helper'\nsockets.path = 'sockets'",
        runtime()
    );
    let project = Project::new("everywhere", &library, &more);
    project.package("helper", "helper", "pub const VALUE: u32 = 7;", "");
    project.package("sockets", "sockets", SOCKET, "");
    // The binary has the library's name, and a kernel of the same path.
    let main = printing("x + 2")
        .replace("run!(k, [3u32])", "[run!(k, [3u32]), run!(everywhere::k, [3u32])]");
    project.write("src/main.rs", &format!("{PRELUDE}\n{main}"));
    project.write("examples/shown.rs", &format!("{PRELUDE}\n{}", printing("x * helper::VALUE")));
    project.write("tests/good.rs", &test("x + 5", 8));
    project.write("tests/hosted.rs", &format!("use sockets as _;\n{}", test("x", 3)));
    project.write("examples/hosted.rs", &format!("{SOCKET}{PRELUDE}\n{}", printing("x")));

    project.prints("run", "[[5], [4]]");
    project.prints("run --example shown", "[21]");
    project.prints("test --lib", "1 passed");
    project.prints("test --test good", "1 passed");
    project.fails(
        "build --example hosted",
        &["the example `hosted` does not compile", "`#[dx_host]`"],
    );
    project.fails("test --test hosted", &["the dependency `sockets`", "))'.dev-dependencies]"]);
}

#[test]
fn a_librarys_kernels_run_in_tests_that_only_the_host_can_compile() {
    needs_opencl!();
    let kernel = mapping("k<T: dx_std::Pod + Default>", "T", "{ let _ = x; T::default() }");
    let kernel = kernel.replace("dx_global]", "dx_global(T = [u32])]");
    let test = "#[test] fn runs() { assert_eq!(run!(super::k::<u32>, [3u32]), [0]) }";
    let library = format!("{kernel}\n#[cfg(test)] mod tests {{ {SOCKET} {PRELUDE} {test} }}");
    let project = Project::new("hosted_tests", &library, &runtime());
    let main = "fn main() { println!(\"{:?}\", run!(hosted_tests::k::<u32>, [3u32])) }";
    project.write("src/main.rs", &format!("{SOCKET}{PRELUDE}{main}"));
    project.prints("test --lib", "1 passed");
    project.prints("run", "[0]");
}

#[test]
fn a_library_with_no_kernel_need_not_compile_for_the_gpu() {
    needs_opencl!();
    let project = Project::program("hosted_library", &printing("x + 1"), "");
    project.write("src/lib.rs", SOCKET).prints("run", "[4]");
}

#[test]
fn the_rest_of_a_build_script_runs_once_and_reaches_the_kernels() {
    needs_opencl!();
    let value = "x + include!(concat!(env!(\"OUT_DIR\"), \"/value.rs\")) + cfg!(scripted) as u32";
    let project = Project::program("scripted_binary", &printing(value), "");
    let script = r#"fn main() {
        assert!(std::env::var_os("NUM_JOBS").is_some(), "only cargo runs this");
        dx_build::build();
        std::fs::write(std::env::var("OUT_DIR").unwrap() + "/value.rs", "100").unwrap();
        println!("cargo::rustc-check-cfg=cfg(scripted)\ncargo::rustc-cfg=scripted");
    }"#;
    project.write("build.rs", script).prints("run", "[104]");
}

#[test]
fn a_librarys_unit_tests_have_cfg_test_on_the_gpu_too() {
    needs_opencl!();
    let kernel = mapping("k", "u32", "x + cfg!(test) as u32");
    let test = "#[test] fn runs() { assert_eq!(run!(super::k, [3u32]), [4]) }";
    let library = format!("{kernel}\n#[cfg(test)] mod tests {{ {PRELUDE} {test} }}");
    Project::new("configured", &library, &runtime()).prints("test --lib", "1 passed");
}

#[test]
fn a_binary_may_have_an_allocator_and_be_reached_through_a_link() {
    needs_opencl!();
    let allocator = "#[global_allocator] static HEAP: std::alloc::System = std::alloc::System;";
    let main = format!("{allocator}\n{}", printing("x + linked::VALUE"));
    let project = Project::program(
        "linked",
        &main,
        "helper.path = 'helper'\n[lib]\ncrate-type = ['cdylib', 'rlib']",
    );
    project.package("helper", "helper", "pub const VALUE: u32 = 7;", "");
    project.write("src/lib.rs", "pub use helper::VALUE;").prints("run", "[10]");

    std::os::unix::fs::symlink(".", project.root.join("link")).unwrap();
    project.prints("run --manifest-path link/Cargo.toml", "[10]");
}
