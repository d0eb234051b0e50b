//! `cargo dx inspect`.

mod loops;
mod name;
mod ptxas;
mod summary;

use anyhow::{Result, bail};
use clap::ValueEnum;
use dx_ptx::opencl::{self, Lowered, Target, lower};
use dx_ptx::{Arch, Nvidia, Processor, Sample, TensorCores};

use crate::arch;
use crate::packages::Selection;
use summary::Summary;

#[derive(clap::Args)]
pub struct Options {
    /// Its name or the end of its path, such as `saxpy`, `blur::rows` or `reverse<f32>`; or `@21`
    /// for the closure on that line
    kernel: String,
    /// Prints this part alone
    #[arg(long, value_name = "PART")]
    only: Option<Part>,
    /// Shows the specialisation that a large launch gets, in place of the code that serves any
    #[arg(long, alias = "fitted")]
    specialised: bool,
    /// The kind of device to show the OpenCL C of
    #[arg(long, value_name = "DEVICE", default_value = "gpu")]
    opencl_for: DeviceKind,
    /// The GPU to compile for [default: this machine's, or sm_90]
    #[arg(long, value_name = "sm_XX", hide_possible_values = true, value_parser = arch::parser())]
    arch: Option<Arch>,
    #[command(flatten)]
    selection: Selection,
}

#[derive(Clone, Copy, ValueEnum)]
enum Part {
    Summary,
    Ptx,
    Opencl,
}

#[derive(Clone, Copy, ValueEnum)]
enum DeviceKind {
    Nvidia,
    Gpu,
    Cpu,
}

impl DeviceKind {
    fn text(self) -> &'static str {
        match self {
            Self::Nvidia => "NVIDIA's GPUs",
            Self::Gpu => "other GPUs",
            Self::Cpu => "CPUs",
        }
    }

    /// The build as the runtime lowers it for this kind of device.
    fn lower(self, build: &Sample, arch: Arch) -> Result<Lowered> {
        let (processor, target) = match self {
            Self::Nvidia => (processor_for(arch), Target::Nvidia),
            Self::Gpu => (Processor::OtherGpu, Target::Gpu),
            Self::Cpu => (Processor::Cpu, Target::Cpu),
        };
        let options = opencl::Options { may_assume_whole_warps: true, ..Default::default() };
        Ok(lower(&build.module(processor)?, target, options)?)
    }
}

/// Inspecting a kernel runs nothing, so it is not refused for the bits that this GPU would give.
fn processor_for(arch: Arch) -> Processor {
    Processor::NvidiaGpu(Nvidia {
        capability: arch.capability(),
        tensor_cores: TensorCores::Inexact,
    })
}

pub fn run(options: &Options) -> Result<()> {
    let (packages, mut builds) = (options.selection.choose()?, Vec::new());
    for package in &packages {
        builds.push(package.compile()?);
    }
    let all = builds.iter().flat_map(|build| build.kernels().map(move |info| (info, build)));
    let (info, build) = name::find(&options.kernel, all.collect())?;
    let module = dx_ptx::parse(&build.kernel_ptx(info))?;
    let (general, specialised) = (Sample::general(&module)?, Sample::large(&module)?);
    let (shown, title) = if options.specialised {
        (&specialised[0], "specialisation")
    } else {
        (&general, "general build")
    };

    let loops = build.loops(info);
    let arch = options.arch.or_else(crate::machine::nvidia_arch).or_else(|| Arch::named("sm_90"));
    let arch = arch.expect("dx knows Hopper");
    let summary = Summary {
        info,
        loops,
        arch,
        general: &general,
        specialised: &specialised,
        package: &packages[0],
    };
    let (kind, mut ptx) = (options.opencl_for, shown.module(processor_for(arch))?);
    ptx.retarget(arch);
    match options.only {
        Some(Part::Summary) => summary.print()?,
        Some(Part::Ptx) => say!("{ptx}"),
        Some(Part::Opencl) if info.cuda_only => {
            bail!("`{}` is `cuda_only`, so it has no OpenCL C", info.path)
        }
        Some(Part::Opencl) => say!("{}", kind.lower(shown, arch)?.source),
        None => {
            summary.print()?;
            say!("\n== PTX of the {title}\n\n{ptx}");
            // If there is no OpenCL C, the summary has said why.
            if !info.cuda_only
                && let Ok(Lowered { source, .. }) = kind.lower(shown, arch)
            {
                say!("== OpenCL C of the {title}, for {}\n\n{source}", kind.text());
            }
        }
    }
    Ok(())
}
