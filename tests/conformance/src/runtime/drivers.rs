//! Drivers that are missing, old or broken. Each is a stand-in that only a child process loads.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use crate::authoring::demo::saxpy;
use crate::harness::*;

cases![
    no_opencl_loader,
    no_opencl_platform,
    broken_opencl_platform,
    bad_cuda_drivers,
    inexact_device
];
children![saxpy_on_the_best_device, saxpy_on_an_inexact_device];

/// Skips a case that needs no device, unless `queue` is the CPU backend's, so that it runs once.
pub fn once_with(queue: &Queue, feature_is_on: bool) -> Check {
    match queue.device().backend() {
        Backend::Cpu if feature_is_on && cfg!(target_os = "linux") => Ok(()),
        Backend::Cpu => Err(Stop::Skipped("it needs that backend's feature, and Linux")),
        _ => Err(Stop::Skipped("it runs with the CPU backend's cases")),
    }
}

/// Compiles C source into a shared library.
pub fn compile(source: &str, library: &Path) -> Check {
    compile_with(source, library, &[])
}

fn compile_with(source: &str, library: &Path, options: &[&str]) -> Check {
    let file = library.with_extension("c");
    fs::write(&file, source)?;
    let output = Command::new("cc")
        .args(["-shared", "-fPIC", "-o"])
        .args([library, &file])
        .args(options)
        .output();
    let output = output.expect("this case needs a C compiler called cc");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Ok(())
}

/// An `LD_LIBRARY_PATH` that puts the libraries of `folder` ahead of the system's.
pub fn library_path(folder: &Path) -> String {
    format!("{}:{}", folder.display(), env::var("LD_LIBRARY_PATH").unwrap_or_default())
}

/// What a child prints when it opens `backend` with the libraries of `folder`.
fn open_with_libraries(backend: &str, folder: &Path) -> Check<String> {
    let path = library_path(folder);
    let variables =
        [("DX_BACKEND", backend), ("LD_LIBRARY_PATH", &path), ("OPENCL_DYLIB_PATH", "")];
    Ok(Child::named("open").output(&variables)?.out)
}

#[track_caller]
fn says(text: &str, parts: &[&str]) {
    assert!(parts.iter().all(|part| text.contains(part)), "{parts:?} are not all in: {text}");
}

fn no_opencl_loader(queue: &Queue) -> Check {
    once_with(queue, cfg!(feature = "opencl"))?;
    let folder = tempfile::tempdir()?;
    for name in ["libOpenCL.so.1", "libOpenCL.so"] {
        fs::write(folder.path().join(name), "")?;
    }
    says(&open_with_libraries("opencl", folder.path())?, &["NoDevice", "libOpenCL", "apt install"]);
    Ok(())
}

fn open_with_vendors(folder: &Path, keeps_listed_drivers: bool) -> Check<Printed> {
    let folder = format!("{}/", folder.display());
    let variables =
        [("DX_BACKEND", "opencl"), ("OCL_ICD_VENDORS", &folder), ("OCL_ICD_FILENAMES", "")];
    Child::named("open").output(&variables[..if keeps_listed_drivers { 2 } else { 3 }])
}

fn no_opencl_platform(queue: &Queue) -> Check {
    once_with(queue, cfg!(feature = "opencl"))?;
    let Printed { out, .. } = open_with_vendors(tempfile::tempdir()?.path(), false)?;
    says(&out, &["NoDevice", "install"]);
    assert!(out.contains("no platform") || out.contains("loader"), "{out}");
    Ok(())
}

fn broken_opencl_platform(queue: &Queue) -> Check {
    if queue.device().backend() != Backend::OpenCl || !cfg!(target_os = "linux") {
        return Err(Stop::Skipped("it needs a good OpenCL platform, and Linux"));
    }
    let folder = tempfile::tempdir()?;
    let (folder, library) = (folder.path(), folder.path().join("libbroken.so"));
    compile(include_str!("broken_platform.c"), &library)?;
    fs::write(folder.join("a-broken.icd"), format!("{}\n", library.display()))?;
    let complaint = ["`Broken on purpose`", "CL_OUT_OF_RESOURCES", "install that driver again"];
    let Printed { out, .. } = open_with_vendors(folder, false)?;
    says(&out, &complaint);
    says(&out, &["NoDevice"]);

    let vendors = env::var("OCL_ICD_VENDORS").unwrap_or_else(|_| "/etc/OpenCL/vendors".into());
    for good in fs::read_dir(vendors).into_iter().flatten().flatten() {
        fs::copy(good.path(), folder.join(good.file_name()))?;
    }
    let Printed { out, err: note } = open_with_vendors(folder, true)?;
    assert_eq!(out, "opencl 0");
    says(&note, &complaint);
    Ok(())
}

/// Prints the device's backend, and then the result or the refusal.
fn try_saxpy(device: Device) -> Check {
    let queue = device.queue()?;
    let (x, mut y) = (queue.upload(&[1.5f32])?, queue.upload(&[1.0f32])?);
    match queue.launch(Launch::cover(1), saxpy, (2.0, &x, &mut y)) {
        Ok(()) => std::println!("{} gives {:?}", device.backend(), queue.download(&y)?),
        Err(error) => std::println!("{:?}: {error}", error.kind()),
    }
    Ok(())
}

fn saxpy_on_the_best_device() -> Check {
    try_saxpy(Device::best()?)
}

fn saxpy_on_an_inexact_device() -> Check {
    try_saxpy(Device::open_inexact(Backend::OpenCl, 0)?)
}

/// Every OpenCL device says that it is a GPU with no subnormals.
fn inexact_device(queue: &Queue) -> Check {
    let device = queue.device();
    if device.backend() != Backend::OpenCl || device.is_gpu() || !cfg!(target_os = "linux") {
        return Err(Stop::Skipped("it needs an OpenCL device that is a CPU, and Linux"));
    }
    let folder = tempfile::tempdir()?;
    let library = folder.path().join("liblimited.so");
    let source = include_str!("../../../drivers/limited_gpu.c");
    compile_with(source, &library, &["-Wl,--no-as-needed", "-l:libOpenCL.so.1"])?;
    let library = library.to_string_lossy();
    let run = |child, more: &[(&str, &str)]| {
        let hidden = [
            ("OPENCL_DYLIB_PATH", &*library),
            ("LIMITED_GPU_FLUSHES", "1"),
            ("CUDA_VISIBLE_DEVICES", "-1"),
        ];
        Child::named(child).output(&[&hidden, more].concat())
    };

    for allows in ["", "1"] {
        let Printed { out, err: note } =
            run("saxpy_on_the_best_device", &[("DX_INEXACT", allows)])?;
        assert_eq!(out, "cpu gives [4.0]");
        says(&note, &["cannot give the same bits", "DX_INEXACT=1 DX_BACKEND=opencl DX_DEVICE=0"]);
    }
    let Printed { out, .. } =
        run("saxpy_on_the_best_device", &[("DX_BACKEND", "opencl"), ("DX_INEXACT", "0")])?;
    says(&out, &["Unsupported", "subnormals", "DX_INEXACT=1", "Device::open_inexact"]);
    let Printed { out, .. } =
        run("saxpy_on_the_best_device", &[("DX_BACKEND", "opencl"), ("DX_INEXACT", "1")])?;
    assert_eq!(out, "opencl gives [4.0]");
    assert_eq!(run("saxpy_on_an_inexact_device", &[("DX_INEXACT", "")])?.out, "opencl gives [4.0]");
    Ok(())
}

fn bad_cuda_drivers(queue: &Queue) -> Check {
    once_with(queue, cfg!(feature = "cuda"))?;
    let folder = tempfile::tempdir()?;
    let library = folder.path().join("libcuda.so.1");
    fs::write(&library, "")?;
    says(
        &open_with_libraries("cuda", folder.path())?,
        &["NoDevice", "does not load", "install it"],
    );
    for (version, status, words) in [
        (10020, 0, ["None", "has CUDA 10.2", "update it"]),
        (12000, 0, ["None", "too old to have", "update it"]),
        (0, 34, ["Some(34)", "stub", "install the NVIDIA driver"]),
        (0, 803, ["Some(803)", "does not match", "reboot"]),
        (0, 12345, ["Some(12345)", "CUDA did not start", "(code 12345)"]),
    ] {
        compile(
            &format!("int cuDriverGetVersion(int *v) {{ *v = {version}; return {status}; }}"),
            &library,
        )?;
        let out = open_with_libraries("cuda", folder.path())?;
        says(&out, &words);
        says(&out, &["NoDevice"]);
    }
    Ok(())
}
