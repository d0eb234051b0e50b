//! Drivers that are missing, old or broken. Each is a stand-in that only a child process loads.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use crate::harness::*;

cases![no_opencl_loader, no_opencl_platform, broken_opencl_platform, bad_cuda_drivers];

/// These need no device, so they run once.
pub fn once_with(queue: &Queue, feature_is_on: bool) -> Check {
    match queue.device().backend() {
        Backend::Cpu if feature_is_on && cfg!(target_os = "linux") => Ok(()),
        Backend::Cpu => Err(Stop::Skipped("it needs that backend's feature, and Linux")),
        _ => Err(Stop::Skipped("it runs with the CPU backend's cases")),
    }
}

pub fn compile(source: &str, library: &Path) -> Check {
    let file = library.with_extension("c");
    fs::write(&file, source)?;
    let output =
        Command::new("cc").args(["-shared", "-fPIC", "-o"]).args([library, &file]).output();
    let output = output.expect("this case needs a C compiler called cc");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Ok(())
}

/// What opening the backend says, with this folder's libraries ahead of the system's.
fn open_with_libraries(backend: &str, folder: &Path) -> Check<String> {
    let path = format!("{}:{}", folder.display(), env::var("LD_LIBRARY_PATH").unwrap_or_default());
    let variables =
        [("DX_BACKEND", backend), ("LD_LIBRARY_PATH", &path), ("OPENCL_DYLIB_PATH", "")];
    Ok(Child::named("open").output(&variables)?.0)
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

fn open_with_vendors(folder: &Path, keeps_listed_drivers: bool) -> Check<(String, String)> {
    let folder = format!("{}/", folder.display());
    let variables =
        [("DX_BACKEND", "opencl"), ("OCL_ICD_VENDORS", &folder), ("OCL_ICD_FILENAMES", "")];
    Child::named("open").output(&variables[..if keeps_listed_drivers { 2 } else { 3 }])
}

fn no_opencl_platform(queue: &Queue) -> Check {
    once_with(queue, cfg!(feature = "opencl"))?;
    let (out, _) = open_with_vendors(tempfile::tempdir()?.path(), false)?;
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
    let (out, _) = open_with_vendors(folder, false)?;
    says(&out, &complaint);
    says(&out, &["NoDevice"]);

    let vendors = env::var("OCL_ICD_VENDORS").unwrap_or_else(|_| "/etc/OpenCL/vendors".into());
    for good in fs::read_dir(vendors).into_iter().flatten().flatten() {
        fs::copy(good.path(), folder.join(good.file_name()))?;
    }
    let (out, note) = open_with_vendors(folder, true)?;
    assert_eq!(out, "opencl 0");
    says(&note, &complaint);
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
