//! Running the conformance suite and the examples on one driver.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Result, ensure};
use xshell::cmd;

use super::{Extent, Packages};
use crate::workspace::Workspace;

#[derive(Clone, Copy, PartialEq)]
pub enum Driver {
    Intel,
    Pocl,
    Rusticl,
    /// Intel's runtime behind `tests/drivers/limited_gpu.c`, which gets the code of a modest GPU.
    LimitedGpu,
    /// [`Self::LimitedGpu`] with Khronos's sub-group functions.
    KhronosSubGroups,
    /// [`Self::LimitedGpu`] with Intel's sub-group functions.
    IntelSubGroups,
}

/// The filters for the cases that use warp collectives.
const WARPS: &[&str] =
    &["block::collectives::", "block::divergence::", "block::irregular_", "block::shuffles::"];
/// Each example that needs no `f64`, with arguments for a short run.
const EXAMPLES: [&[&str]; 8] = [
    &["saxpy"],
    &["matmul"],
    &["mandelbrot"],
    &["sha256"],
    &["solver", "--frames=2", "--balls=20"],
    &["lattice_boltzmann", "--steps=4", "--height=8"],
    &["path_tracer"],
    &["tensor_cores"],
];

impl Driver {
    pub const ALL: [Self; 6] = [
        Self::Intel,
        Self::Pocl,
        Self::Rusticl,
        Self::LimitedGpu,
        Self::KhronosSubGroups,
        Self::IntelSubGroups,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Intel => "intel",
            Self::Pocl => "pocl",
            Self::Rusticl => "rusticl",
            Self::LimitedGpu => "limited-gpu",
            Self::KhronosSubGroups => "khronos-sub-groups",
            Self::IntelSubGroups => "intel-sub-groups",
        }
    }

    /// The filters for the cases to run. An empty list runs all of them.
    fn filters(self, extent: Extent) -> &'static [&'static str] {
        match (self, extent) {
            (Self::KhronosSubGroups | Self::IntelSubGroups, Extent::Whole) => WARPS,
            (Self::KhronosSubGroups | Self::IntelSubGroups, Extent::Sample) => {
                &["block::irregular_warps::"]
            }
            (_, Extent::Whole) => &[],
            (Self::Intel, _) => {
                &["block::lockstep::", "faults::ptxas::", "numbers::division::", "numbers::fast::"]
            }
            (Self::Pocl, _) => &["authoring::demo::", "block::lockstep::"],
            (Self::Rusticl, _) => &[
                "authoring::demo::",
                "block::irregular_barriers::",
                "faults::llvmpipe::",
                "rust::slices::comparison",
            ],
            (Self::LimitedGpu, _) => &[
                "block::irregular_",
                "numbers::division::",
                "primitives::counting::",
                "primitives::matrices::single_products",
                "primitives::matrices::transposes",
                "primitives::sorting::pairs_are_stable",
                "primitives::sorting::wide_keys",
                "primitives::sums::integers",
                "specialisation::loops::",
                "closures::collecting::filtered",
                "closures::reductions::scans",
            ],
        }
    }

    /// The variables under which a program sees this driver alone.
    fn variables(
        self,
        workspace: &Workspace,
        packages: &Packages,
    ) -> Result<Vec<(&'static str, OsString)>> {
        let (shell, scratch) = (&workspace.shell, workspace.target("drivers"));
        let vendors =
            |prefix: &PathBuf| ("OCL_ICD_VENDORS", prefix.join("etc/OpenCL/vendors").into());
        let mut variables = vec![("OCL_ICD_FILENAMES", "".into())];
        let kept_extensions = match self {
            Self::Intel | Self::Pocl => {
                variables.push(vendors(if self == Self::Intel {
                    &packages.intel
                } else {
                    &packages.pocl
                }));
                return Ok(variables);
            }
            Self::Rusticl => {
                // The package also has Clover, Mesa's older driver.
                shell.write_file(
                    scratch.join("etc/OpenCL/vendors/rusticl.icd"),
                    "libRusticlOpenCL.so.1\n",
                )?;
                variables
                    .extend([vendors(&scratch), ("LD_LIBRARY_PATH", packages.libraries().into())]);
                let settings = [
                    ("RUSTICL_ENABLE", "llvmpipe"),
                    ("LP_CL", "1"),
                    ("RUSTICL_DEVICE_TYPE", "gpu"),
                ];
                variables.extend(settings.map(|(name, value)| (name, value.into())));
                return Ok(variables);
            }
            Self::LimitedGpu => "",
            Self::KhronosSubGroups => {
                "cl_khr_subgroup_shuffle cl_khr_subgroup_ballot cl_intel_required_subgroup_size"
            }
            Self::IntelSubGroups => "cl_intel_subgroups cl_intel_required_subgroup_size",
        };
        let loader = compile(workspace, "limited_gpu", &["-shared", "-fPIC"])?;
        variables.extend([vendors(&packages.intel), ("OPENCL_DYLIB_PATH", loader.into())]);
        // This pass of Intel's x86 back end crashes on the chains of maxima in a scan of tiles.
        variables.push(("CL_CONFIG_LLVM_OPTIONS", "-disable-x86-scalar-to-vector".into()));
        variables.push(("LIMITED_GPU_KEEPS", kept_extensions.into()));
        Ok(variables)
    }
}

/// Builds one of the C files in `tests/drivers`.
fn compile(workspace: &Workspace, name: &str, options: &[&str]) -> Result<PathBuf> {
    let source = workspace.root().join("tests/drivers").join(name).with_extension("c");
    let output = workspace.shell.create_dir(workspace.target("drivers"))?.join(name);
    cmd!(
        workspace.shell,
        "cc {options...} {source} -Wl,--no-as-needed -l:libOpenCL.so.1 -o {output}"
    )
    .quiet()
    .run()?;
    Ok(output)
}

pub fn run(
    workspace: &Workspace,
    packages: &Packages,
    driver: Driver,
    extent: Extent,
) -> Result<()> {
    eprintln!("xtask: running the suite on {}", driver.name());
    let variables = driver.variables(workspace, packages)?;
    let run = |program: PathBuf, arguments: &[&str]| {
        let mut command = Command::new(&program);
        command.args(arguments).envs(variables.iter().cloned()).env("DX_BACKEND", "opencl");
        let status = command
            .current_dir(workspace.shell.create_dir(workspace.target("drivers"))?)
            .status()?;
        ensure!(status.success(), "{} ended with {status}", program.display());
        Ok(())
    };
    if driver == Driver::Rusticl {
        run(compile(workspace, "llvmpipe_faults", &[])?, &[])?;
    }
    let mut arguments = vec!["--backend=opencl"];
    if !matches!(driver, Driver::Intel | Driver::Pocl) {
        arguments.push("--allow-refusals");
    }
    if driver == Driver::Rusticl {
        // Its compiler takes over a minute for the longest kernels.
        arguments.push("--timeout=600");
    }
    arguments.extend(driver.filters(extent));
    run(workspace.target("debug/dx-conformance"), &arguments)?;
    if driver == Driver::LimitedGpu {
        for example in EXAMPLES {
            run(workspace.target("debug").join(example[0]), &example[1..])?;
        }
    }
    Ok(())
}
