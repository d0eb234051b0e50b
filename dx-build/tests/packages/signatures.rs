//! What both builds record about the kernels of `tests/kernels/signatures.rs`.

use std::process::Command;

use dx_ptx::{File, parse};

use crate::project::{Outcome, Project, needs_rust_src, skip};

const SOURCE: &str = include_str!("../kernels/signatures.rs");

/// For each kernel whether it is `unsafe`, and each parameter's name, type and number of its kind.
const RECORDED: [&str; 3] = [
    "kinds true _a:u8:5 _b:u16:7 _c:u32:2 _d:u32:6",
    "names false type:i16:0 arg1:[u8;2]:0 arg2:():0 params.inner.in:{0:u8,8:f64;size=16,align=8}:1 \
     params.größe:bool:0 out:i16:3",
    "none false",
];

const MAIN: &str = r#"
    use dx_std::{__private::{Parameters, Shape}, Kernel, UnsafeKernel};
    use host_signatures::*;
    fn flat(prefix: &str, parameters: Parameters) -> Vec<(String, &'static str)> {
        let one = |&(name, shape): &(&str, Shape)| match shape {
            Shape::One(_, ty) => vec![(format!("{prefix}{name}"), ty)],
            Shape::Group(fields) => flat(&format!("{prefix}{name}."), fields),
        };
        parameters.iter().flat_map(one).collect()
    }
    fn main() {
        for (name, kernel) in [
            ("kinds", UnsafeKernel::of(kinds).__instance()),
            ("names", Kernel::of(names::<i16>).__instance()),
            ("none", Kernel::of(none).__instance()),
        ] {
            eprint!("{name} {}", kernel.is_unsafe);
            for ((name, ty), slot) in flat("", kernel.parameters).iter().zip(&kernel.signature.slots()[3..]) {
                eprint!(" {name}:{ty}:{}", slot.kind as u16);
            }
            eprintln!();
        }
    }"#;

#[test]
fn a_cpu_only_build_describes_its_kernels() {
    let project = Project::new("host_signatures", SOURCE, "");
    project.cpu_only().write("src/main.rs", MAIN);
    let outcome = Outcome::of(project.cargo("run").arg("--quiet"));
    assert_eq!(outcome.passed().log.lines().collect::<Vec<_>>(), RECORDED);
}

#[test]
fn the_stored_file_holds_each_kernel_as_it_was_compiled() {
    needs_rust_src!();
    let project = Project::new("gpu_signatures", SOURCE, "");
    let compiled = project.compile().unwrap();
    let text = compiled.to_ptx();
    let file = File::read(text.as_bytes()).unwrap();
    assert!(file.kernels().iter().eq(compiled.kernels()));
    for kernel in file.kernels() {
        let alone = parse(&compiled.kernel_ptx(kernel)).unwrap();
        assert_eq!(file.module(kernel).unwrap().to_string(), alone.to_string());
    }

    let named = |name: &str| file.kernels().iter().find(|kernel| kernel.name() == name).unwrap();
    for expected in RECORDED {
        let kernel = named(expected.split(' ').next().unwrap());
        let mut found = format!("{} {}", kernel.name(), kernel.is_unsafe);
        for ((name, ty), slot) in kernel.parameters.iter().zip(&kernel.slots[3..]) {
            found += &format!(" {name}:{ty}:{}", slot.kind as u16);
        }
        assert_eq!(found, expected);
    }
    let shared = |name| (named(name).shared_bytes, named(name).launch_shared_base);
    assert_eq!([shared("large"), shared("small")], [(65536 + 256, 65536 + 256), (256, 0)]);

    project.write("all.ptx", &text);
    let mut ptxas = Command::new("ptxas");
    match ptxas.args(["-arch=sm_90", "all.ptx"]).current_dir(&project.root).output() {
        Ok(run) => assert!(run.status.success(), "{}", String::from_utf8_lossy(&run.stderr)),
        Err(_) => skip("ptxas is not on PATH"),
    }
}
