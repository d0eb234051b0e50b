//! Whole programs of one file, with ordinary crates in their kernels and around them.

use crate::program::{needs_opencl, output_of};
use crate::project::{Project, dx};

/// Two tests run cargo with these arguments, so that they share one build of dx-kernels.
const RUN: &str = "run --features dx-kernels/opencl";

fn program(name: &str, source: &str, dependencies: &str) -> Project {
    let project =
        Project::program(name, "", &format!("{}anyhow = '1'\n{dependencies}", dx("dx-kernels")));
    project.write("src/main.rs", source);
    project
}

#[test]
fn closures_and_an_open_kernel_in_one_file() {
    needs_opencl!();
    program("first_program", include_str!("../programs/one_file.rs"), "").prints(RUN, "130\n");
}

/// The library's GPU build does not get the feature, which only chooses a backend.
#[test]
fn a_feature_of_dx_kernels_does_not_refuse_a_librarys_closures() {
    needs_opencl!();
    let library = "use dx_kernels::prelude::*;
        use dx_runtime::prelude::*;
        pub fn squares() -> dx_runtime::Result<Vec<u32>> {
            let queue = Device::best()?.queue()?;
            let mut x = queue.upload(&[2u32, 3])?;
            queue.iter(&mut x).for_each(dx_std::dx_fn!(|x| *x *= *x))?;
            queue.download(&x)
        }";
    let main = r#"fn main() { println!("{:?}", closure_library::squares().unwrap()) }"#;
    program("closure_library", main, "").write("src/lib.rs", library).prints(RUN, "[4, 9]");
}

#[test]
#[ignore = "it builds many crates twice; `cargo xtask test --long` runs it"]
fn popular_crates_in_kernels_and_on_the_host() {
    needs_opencl!();
    let dependencies = "
        clap = { version = '4', features = ['derive'] }
        image = { version = '0.25', default-features = false, features = ['png'] }
        nalgebra = '0.34'
        ndarray = '0.16'
        num-complex = '0.4'
        rand = '0.9'
        rand_distr = '0.5'
        serde = { version = '1', features = ['derive'] }
        serde_json = '1'";
    let project = program("ecosystem", include_str!("../programs/ecosystem.rs"), dependencies);
    // Unlike the crates of other tests, these are not in dx's own lock file.
    output_of(project.on("cpu", "fetch").env_remove("CARGO_NET_OFFLINE"));
    project.prints("run -- --side 40", r#"{"exact":true,"close":true,"pixels":1600}"#);

    project.edit("src/main.rs", "#[dx_global(platform_math)]", "#[dx_global]");
    project.fails("build", &["`ecosystem::waves`", "platform_math"]);
}
