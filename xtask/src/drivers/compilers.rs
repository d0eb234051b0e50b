//! Compiling kernels for AMD's and Intel's GPUs, which needs no such GPU.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use dx_ptx::opencl::{Division, Options, SubGroupFunctions, SubGroups, Target, lower};
use dx_ptx::{Processor, Sample};
use rayon::prelude::*;

use super::{Extent, Packages};
use crate::workspace::Workspace;

#[derive(Clone, Copy)]
pub enum Gpu {
    Amd(&'static str),
    Intel(&'static str),
}

pub const AMD: &[Gpu] = &[Gpu::Amd("gfx90a"), Gpu::Amd("gfx1030")];
pub const INTEL: &[Gpu] = &[Gpu::Intel("dg2")];

/// The benchmark's twelve kernels, each with its hand-written peer in `bench/peers/kernels.cl`.
const PEERS: [(&str, &str); 12] = [
    ("dx_bench__stream__copy", "stream_copy"),
    ("dx_bench__stream__mul", "stream_mul"),
    ("dx_bench__stream__add", "stream_add"),
    ("dx_bench__stream__triad", "stream_triad"),
    ("dx_bench__stream__dot", "stream_dot"),
    ("dx_bench__transpose__transpose", "transpose"),
    ("dx_bench__stencil__stencil", "stencil"),
    ("dx_bench__matmul__matmul", "matmul"),
    ("dx_bench__nbody__nbody", "nbody"),
    ("dx_bench__spmv__spmv", "spmv"),
    ("dx_bench__sha256__sha256", "sha256"),
    ("dx_examples__hologram__kernel__hologram_false", "hologram"),
];
/// Kernels with warp collectives, which must not need scratch memory for them.
const WARP_KERNELS: &str = "dx_conformance__block__divergence__";

/// The resources that a compiled kernel uses.
#[derive(Clone, Copy, Default)]
struct Usage {
    /// The 32-bit vector registers of a work-item.
    registers: usize,
    /// Its scratch memory, with any spills.
    scratch_bytes: usize,
}

fn has_peer(name: &str) -> bool {
    PEERS.iter().any(|(own, _)| *own == name)
}

/// Compiles `kernels` for each of `gpus`, and prints the benchmark's usage beside its peers'. It
/// fails if a kernel does not compile, or needs scratch memory that it should not.
pub fn run(
    workspace: &Workspace,
    packages: &Packages,
    kernels: &BTreeMap<String, String>,
    gpus: &[Gpu],
    extent: Extent,
) -> Result<()> {
    let is_wanted =
        |name: &str| extent == Extent::Whole || has_peer(name) || name.starts_with(WARP_KERNELS);
    let wanted = Vec::from_iter(kernels.iter().filter(|(name, _)| is_wanted(name)));
    let peers = workspace.root().join("bench/peers");
    let peer_source = fs::read_to_string(peers.join("sha256.h"))?
        + &fs::read_to_string(peers.join("kernels.cl"))?;

    let mut problems = Vec::new();
    for &gpu in gpus {
        eprintln!("xtask: compiling {} kernels for {}", wanted.len(), gpu.name());
        let compile =
            |&(name, ptx): &(&String, &String)| (name.clone(), gpu.compile_dx(packages, ptx, name));
        let (by_hand, outcomes) = rayon::join(
            || gpu.compile(packages, &peer_source, "CL1.2"),
            || wanted.par_iter().map(compile).collect::<Vec<_>>(),
        );
        let (mut usages, mut refused) = (BTreeMap::new(), 0);
        for (name, outcome) in outcomes {
            match outcome {
                Ok(Some(usage)) => {
                    usages.insert(name, usage);
                }
                Ok(None) => refused += 1,
                Err(error) => {
                    // A whole run is long, and a later error must not lose this one.
                    eprintln!("xtask: {name} for {}: {error:#}", gpu.name());
                    problems.push(format!("{name} does not compile for {}", gpu.name()));
                }
            }
        }
        eprintln!("xtask: {} compile, and dx would refuse {refused}", usages.len());
        let warp_kernels = usages.iter().filter(|(name, _)| name.starts_with(WARP_KERNELS));
        let with_scratch = warp_kernels.filter(|(_, usage)| usage.scratch_bytes != 0);
        let mut with_scratch = Vec::from_iter(with_scratch.map(|(name, _)| name.as_str()));

        let by_hand = by_hand?;
        println!("\n{:14} {:>20} {:>20}", gpu.name(), "registers: dx, C", "scratch: dx, C");
        for (name, peer) in PEERS {
            let (own, other) = (usages.get(name).context(name)?, by_hand.get(peer).context(peer)?);
            println!(
                "{peer:14} {:15} {:4} {:15} {:4}",
                own.registers, other.registers, own.scratch_bytes, other.scratch_bytes
            );
            if own.scratch_bytes != 0 && other.scratch_bytes == 0 {
                with_scratch.push(name);
            }
        }
        problems.extend(
            with_scratch
                .iter()
                .map(|name| format!("{name} needs scratch memory on {}", gpu.name())),
        );
    }
    ensure!(problems.is_empty(), "{}", problems.join("\n"));
    Ok(())
}

impl Gpu {
    fn name(self) -> &'static str {
        let (Self::Amd(name) | Self::Intel(name)) = self;
        name
    }

    /// Compiles the code that a large launch of a kernel would get on this GPU. It gives `None` for
    /// a kernel that needs `f64` where the GPU has none.
    fn compile_dx(self, packages: &Packages, ptx: &str, entry: &str) -> Result<Option<Usage>> {
        let (division, functions) = match self {
            Self::Amd(_) => (Division::Native, SubGroupFunctions::Amd),
            Self::Intel(_) => (Division::Software, SubGroupFunctions::Khronos),
        };
        let sub_groups =
            Some(SubGroups { functions, can_require_32: matches!(self, Self::Intel(_)) });
        let options =
            Options { division, sub_groups, may_assume_whole_warps: true, ..Options::default() };
        let module = Sample::large(&dx_ptx::parse(ptx)?)?[0].module(Processor::OtherGpu)?;
        let lowered = lower(&module, Target::Gpu, options)?;
        if matches!(self, Self::Intel(_)) && lowered.needs.f64 && !has_peer(entry) {
            return Ok(None);
        }
        let language = match self {
            _ if !lowered.needs.sub_groups && !lowered.needs.device_fence => "CL1.2",
            Self::Amd(_) => "CL2.0",
            Self::Intel(_) => "CL3.0",
        };
        let usages = self.compile(packages, &lowered.source, language)?;
        Ok(Some(*usages.get(entry).context("the compiler has made no such kernel")?))
    }

    /// Compiles OpenCL C, and returns the usage of each of its kernels.
    fn compile(
        self,
        packages: &Packages,
        source: &str,
        language: &str,
    ) -> Result<BTreeMap<String, Usage>> {
        let folder = tempfile::tempdir()?;
        let folder = folder.path();
        fs::write(folder.join("kernel.cl"), source)?;
        let options = format!("-cl-std={language} -w");
        let mut command;
        match self {
            Self::Amd(name) => {
                command = Command::new("clang-15");
                let libraries = packages.libraries().join("amdgcn/bitcode");
                command.args([
                    "--target=amdgcn-amd-amdhsa",
                    &format!("-mcpu={name}"),
                    "-O3",
                    "-S",
                    "kernel.cl",
                ]);
                command.arg(format!("--rocm-device-lib-path={}", libraries.display()));
                command.args(options.split(' ')).arg("-cl-fp32-correctly-rounded-divide-sqrt");
            }
            Self::Intel(name) => {
                command = Command::new(packages.debian.join("usr/bin/ocloc"));
                command.args([
                    "compile",
                    "-file",
                    "kernel.cl",
                    "-device",
                    name,
                    "-options",
                    &options,
                ]);
                command.env("LD_LIBRARY_PATH", packages.libraries());
                command.env("IGC_ShaderDumpEnable", "1").env("IGC_DumpToCustomDir", folder);
                // This GPU has no f64, so emulation is the only way to compare the benchmark's
                // kernels that need it.
                command
                    .args(["-internal_options", "-cl-ext=+cl_khr_fp64,+__opencl_c_fp64"])
                    .env("IGC_EnableDPEmulation", "1");
            }
        }
        let output = command
            .current_dir(folder)
            .output()
            .with_context(|| format!("cannot run {command:?}"))?;
        let log = [output.stdout, output.stderr].concat();
        ensure!(
            output.status.success(),
            "{}: {:.600}",
            output.status,
            String::from_utf8_lossy(&log)
        );
        match self {
            Self::Amd(_) => Ok(amd_usage(&fs::read_to_string(folder.join("kernel.s"))?)),
            Self::Intel(_) => intel_usage(folder),
        }
    }
}

/// Reads the metadata at the end of the assembly, in which a kernel's name precedes its numbers.
fn amd_usage(assembly: &str) -> BTreeMap<String, Usage> {
    let (mut usages, mut name) = (BTreeMap::<String, Usage>::new(), "");
    for (key, value) in assembly.lines().filter_map(|line| line.split_once(':')) {
        let (value, number) = (value.trim(), value.trim().parse().unwrap_or(0));
        match key.trim() {
            ".name" => name = value,
            ".private_segment_fixed_size" => {
                usages.entry(name.into()).or_default().scratch_bytes = number
            }
            ".vgpr_count" => usages.entry(name.into()).or_default().registers = number,
            _ => {}
        }
    }
    usages
}

/// Reads the dumps of each kernel's assembly. The compiler may try several SIMD widths, and keeps
/// the last. A dump states no count of registers, so this counts those that the code names. Each
/// holds eight 32-bit words, which the work-items of one SIMD thread share.
fn intel_usage(folder: &Path) -> Result<BTreeMap<String, Usage>> {
    let mut dumps = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        let width = name
            .strip_suffix(".asm")
            .and_then(|name| name.split("_simd").nth(1)?.split('_').next());
        if let Some(width) = width {
            dumps.push((entry.metadata()?.modified()?, width.parse::<usize>()?, entry.path()));
        }
    }
    dumps.sort();
    let mut usages = BTreeMap::new();
    for (_, width, path) in dumps {
        let text = fs::read_to_string(path)?;
        let comment = |key| text.lines().find_map(|line| line.strip_prefix(key)).map(str::trim);
        let bytes = |key| comment(key).and_then(|number| number.parse().ok()).unwrap_or(0usize);
        let code = text.lines().filter_map(|line| line.split("//").next());
        let words = code.flat_map(|line| line.split(|c: char| !c.is_ascii_alphanumeric()));
        let registers = BTreeSet::from_iter(
            words.filter_map(|word| word.strip_prefix('r')?.parse::<u8>().ok()),
        );
        let scratch_bytes = bytes("//.spill size") + bytes("//.private memory size");
        let usage = Usage { registers: (8 * registers.len()).div_ceil(width), scratch_bytes };
        usages.insert(comment("//.kernel").context("a dump names no kernel")?.to_owned(), usage);
    }
    Ok(usages)
}
