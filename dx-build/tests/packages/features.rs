//! A feature that only the application turns on, in a crate that kernels call, reaches the GPU too.

use crate::program::{PRELUDE, mapping, needs_opencl, output_of, runtime};
use crate::project::Project;

/// An application, its library `kernels`, and `helper`, whose `STEPS` come from `leaf`.
fn application(name: &str, main: &str) -> Project {
    let dependencies =
        format!("kernels = {{ package = '{name}_kernels', path = 'kernels' }}\nleaf.path = 'leaf'");
    let project = Project::program(name, main, &dependencies);
    let leaf = "pub const STEPS: u32 = if cfg!(feature = \"precise\") { 64 } else { 8 };
        #[cfg(feature = \"sockets\")] pub use std::os::unix::net::UnixStream;";
    project.package("leaf", "leaf", leaf, "[features]\nprecise = []\nsockets = []");
    project.package(
        "helper",
        "helper",
        "pub use leaf::STEPS;",
        "[dependencies]\nleaf.path = '../leaf'",
    );
    let plain = mapping("plain", "u32", "x + helper::STEPS");
    let open = mapping("open<const N: u32>", "u32", "x + N * helper::STEPS");
    let own = "pub fn own() -> Vec<u32> { run!(open::<1>, [0u32]) }";
    let more = format!("{}helper.path = '../helper'", runtime());
    project.kernels(
        "kernels",
        &format!("{name}_kernels"),
        &format!("{PRELUDE}{plain}\n{open}\n{own}"),
        &more,
    );
    project
}

#[test]
fn a_librarys_kernels_get_the_applications_features() {
    needs_opencl!();
    let main = "fn main() { println!(\"{:?}\", [run!(kernels::plain, [1u32]), kernels::own()]) }";
    let project = application("featured_app", main);
    project.prints("run", "[[9], [8]]");
    project.prints("run --features leaf/precise", "[[65], [64]]");
    project.prints("run", "[[9], [8]]");

    let both = "run --features leaf/precise,leaf/sockets";
    project
        .fails(both, &["the feature `sockets` of `leaf`", "host-only-features", "std::os::unix"]);
    let setting = "[package.metadata.dx]\nhost-only-features = ['leaf/sockets']\n[workspace]";
    project.edit("Cargo.toml", "[workspace]", setting).prints(both, "[[65], [64]]");
}

#[test]
fn an_applications_instances_get_its_features_or_are_refused() {
    needs_opencl!();
    let main = "fn main() { println!(\"{:?}\", run!(kernels::open::<2>, [1u32])) }";
    let project = application("featured_open", main);
    let precise = "run --features leaf/precise";
    project.fails(precise, &["the feature `precise` of `leaf`", "dx_std::dx_instances!();"]);
    project.edit("src/main.rs", "fn main", "dx_std::dx_instances!();\nfn main");
    project.prints(precise, "[129]");
    project.prints("run", "[17]");
}

#[test]
fn a_feature_that_no_macro_can_see_is_not_guessed() {
    needs_opencl!();
    let main = "fn main() { println!(\"{:?}\", run!(kernels::open::<{ unseen::STEPS }>, [1u32])) }";
    let project = application("featured_unseen", main);
    // The library has the instance for 1 itself.
    let source = "pub const STEPS: u32 = 2 + cfg!(feature = \"more\") as u32;";
    project.package(
        "unseen",
        "unseen",
        source,
        "[lib]\ncrate-type = ['cdylib', 'rlib']\n[features]\nmore = []",
    );
    project.edit("Cargo.toml", "leaf.path", "unseen.path = 'unseen'\nleaf.path");
    project.fails("run", &["the feature `more` of `unseen`", "dx_instances!"]);
    project.edit("src/main.rs", "fn main", "dx_std::dx_instances!();\nfn main");
    project.prints("run", "[17]");
    project.prints("run --features unseen/more", "[25]");
}

#[test]
fn a_host_only_rand_leaves_its_core_usable() {
    needs_opencl!();
    let value = "x + rand_core::Error::CUSTOM_START.leading_ones()";
    let more = "rand_core = '0.6'\n[target.'cfg(not(target_arch = \"nvptx64\"))'.dependencies]\nrand = '0.8'";
    let main = "fn main() { println!(\"{:?}\", run!(seeded::k, [1u32])) }";
    let project = Project::program("seeded", main, more);
    project.write("src/lib.rs", &mapping("k", "u32", value));
    output_of(project.on("cpu", "fetch").env_remove("CARGO_NET_OFFLINE"));
    project.prints("run", "[3]");
}
