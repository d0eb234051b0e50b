//! dx-ptx on every kernel of the suite, for every target. It needs no device.

#![cfg(any(feature = "opencl", feature = "cuda"))]

use std::process::Command;
use std::{env, fs};

use dx_ptx::opencl::{Options, Target, lower};
use dx_ptx::{Arch, Nvidia, Processor, Sample};

const MODULE_MARK: &str = "// Made by dx.\n";

/// The `dx.kernel` comment and the text of each module that the build made.
fn modules() -> Vec<(String, String)> {
    let mut modules = Vec::new();
    for entry in fs::read_dir(env!("DX_PTX_DIR")).unwrap() {
        let path = entry.unwrap().path();
        if path.extension().is_some_and(|extension| extension == "ptx") {
            for text in fs::read_to_string(path).unwrap().split(MODULE_MARK).skip(1) {
                let kernel = text.lines().find(|line| line.starts_with("// dx.kernel ")).unwrap();
                modules.push((kernel.to_owned(), format!("{MODULE_MARK}{text}")));
            }
        }
    }
    assert!(!modules.is_empty(), "the build made no PTX");
    modules
}

#[test]
fn every_module_prints_as_it_was_read() {
    for (kernel, text) in modules() {
        let module = dx_ptx::parse(&text).unwrap_or_else(|error| panic!("{kernel}\n{error}"));
        let printed = module.to_string();
        let difference = text.lines().zip(printed.lines()).find(|(old, new)| old != new);
        assert!(printed == text, "{kernel}\nfirst differs at {difference:?}");
    }
}

#[test]
fn every_portable_kernel_lowers_for_every_target() {
    for (kernel, text) in modules().iter().filter(|(kernel, _)| !kernel.contains("cuda_only=true"))
    {
        let module = dx_ptx::parse(text).unwrap();
        for target in [Target::Cpu, Target::Gpu, Target::Nvidia, Target::NvidiaAsGpu] {
            if let Err(error) = lower(&module, target, Options::default()) {
                panic!("{kernel}\nfor {target:?}: {error}");
            }
        }
    }
}

/// A driver gets a specialisation, and not the module that the build made.
#[test]
fn ptxas_assembles_each_kernel_as_a_large_launch_gets_it() {
    if Command::new("ptxas").arg("--version").output().is_err() {
        assert!(env::var("CI").as_deref() != Ok("true"), "ptxas is not on PATH");
        eprintln!("skipped: ptxas is not on PATH");
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    for (kernel, text) in modules() {
        let samples = Sample::large(&dx_ptx::parse(&text).unwrap()).unwrap();
        let mut specialised = samples[0].module(Processor::NvidiaGpu(Nvidia::HOPPER)).unwrap();
        specialised.retarget(Arch::named("sm_90a").unwrap());
        fs::write(folder.path().join("kernel.ptx"), specialised.to_string()).unwrap();
        let mut ptxas = Command::new("ptxas");
        // It checks every instruction without optimising too, in a fraction of the time.
        ptxas.args(["-arch=sm_90a", "-O0", "kernel.ptx"]).current_dir(&folder);
        let output = ptxas.output().unwrap();
        assert!(output.status.success(), "{kernel}\n{}", String::from_utf8_lossy(&output.stderr));
    }
}
