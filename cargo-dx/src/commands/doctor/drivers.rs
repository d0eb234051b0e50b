//! What it takes to link with the drivers and to load them.

use std::env;
use std::path::Path;

use dx_runtime::Backend;

use super::Report;
use crate::cargo::Workspace;
use crate::cuda_link::{self, VARIABLE};
use crate::machine::{Found, Survey};
use crate::platform::Platform;

/// The command that tells the OpenCL loader of NVIDIA's driver.
const REGISTER: &str = "sudo mkdir -p /etc/OpenCL/vendors && \
                        echo libnvidia-opencl.so.1 | sudo tee /etc/OpenCL/vendors/nvidia.icd";

pub fn check(report: &mut Report, survey: &Survey) {
    let of = |wanted| {
        let found = survey.iter().filter(move |(backend, _)| *backend == wanted);
        found.flat_map(|(_, found)| found).flatten().map(|found: &Found| &found.description)
    };
    let has_cuda = of(Backend::Cuda).next().is_some();
    let platform = Platform::of_builds();
    if platform != Platform::Other {
        link_library(report, platform, has_cuda);
    }
    for (backend, found) in survey.iter().filter(|(backend, _)| *backend != Backend::Cpu) {
        let subject = format!("{backend} driver");
        match found {
            Ok(found) => {
                let mut drivers: Vec<_> = found.iter().map(|it| it.description.driver()).collect();
                drivers.dedup();
                report.ok(&subject, drivers.join(", and "));
            }
            Err(none) => report.lacks(none.is_fault, &subject, &none.reason, &[]),
        }
    }
    let lacks_nvidia = of(Backend::OpenCl).all(|device| device.compute_capability.is_none());
    if platform == Platform::Linux && has_cuda && lacks_nvidia {
        let finding = "OpenCL does not list the NVIDIA GPU, as is usual in a container";
        report.absent("opencl driver", finding, &[&format!("run `{REGISTER}`")]);
    }
}

fn link_library(report: &mut Report, platform: Platform, has_cuda: bool) {
    const SUBJECT: &str = "cuda link";
    if let Some(library) = env::current_dir().ok().and_then(|here| cuda_link::find(platform, &here))
    {
        return report.ok(SUBJECT, library.display());
    }
    if platform == Platform::Windows {
        // As on Linux, it is a fault only where there is a GPU to use and a workspace to build.
        let is_fault = has_cuda && Workspace::find(Path::new("."), None).is_ok();
        let other_way = "or use the feature `opencl`, which needs no toolkit";
        return report.lacks(is_fault, SUBJECT, cuda_link::NEEDS_TOOLKIT, &[other_way]);
    }
    if let Some(value) = env::var_os(VARIABLE) {
        let finding = format!("{VARIABLE} is `{}`, with no lib64/libcuda.so", value.display());
        let fix = format!("unset {VARIABLE}, which overrides a package's own setting");
        return report.failed(SUBJECT, finding, &[&fix]);
    }
    match Workspace::find(Path::new("."), None) {
        Ok(_) => {
            let finding = "there is no CUDA toolkit, so the feature `cuda` does not build here";
            report.lacks(has_cuda, SUBJECT, finding, &["run `cargo dx setup --link-cuda`"])
        }
        Err(_) => report.ok(
            SUBJECT,
            "no toolkit, which `cargo dx new`, `init` and `cargo dx setup --link-cuda` do without",
        ),
    }
}
