//! Times dx beside its peers on every device. `docs/benchmark.md` describes the method.

mod check;
mod data;
mod peers;
mod race;
mod report;
mod suite;
mod target;
mod work;

use std::path::PathBuf;
use std::process::ExitCode;
use std::rc::Rc;

use anyhow::{Result, ensure};
use clap::Parser;
use dx_examples::hologram::Cloud;
use dx_runtime::{Backend, Device};

use peers::nvcc::CudaLibrary;
use report::Row;
use suite::{Scale, Suite};
use target::Target;

#[derive(Parser)]
#[command(name = "dx-bench", about = "Times dx beside its peers on every device", long_about = None)]
struct Options {
    /// Only these groups (kernel, plain, fast, launch, primitive, other), or rows whose names hold
    /// these.
    filters: Vec<String>,
    /// Only these backends' devices, as in `cuda,opencl`.
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    backend: Vec<Backend>,
    /// Only the device of this number in each backend.
    #[arg(long, value_name = "N")]
    device: Option<usize>,
    /// Small sizes, which check the results and give no useful times.
    #[arg(long)]
    quick: bool,
    /// Writes the rows as JSON.
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Draws the ratios and their targets.
    #[arg(long, value_name = "SVG")]
    chart: Option<PathBuf>,
    /// Times nothing, and takes the rows from this JSON. It may be given again for more files.
    #[arg(long, value_name = "FILE")]
    #[arg(conflicts_with_all = ["filters", "backend", "device", "quick", "cuda_peers", "ply"])]
    from: Vec<PathBuf>,
    /// A library built from bench/peers. Without one, nvcc builds it.
    #[arg(long, value_name = "FILE")]
    cuda_peers: Option<PathBuf>,
    #[command(flatten)]
    cloud: Cloud,
}

fn main() -> ExitCode {
    let outcome = run(&Options::parse()).inspect_err(|error| eprintln!("error: {error:#}"));
    if outcome.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn run(options: &Options) -> Result<()> {
    let (rows, failures) = match &options.from[..] {
        [] => measure(options)?,
        files => (report::read(files)?, 0),
    };
    print!("{}", report::tables(&rows));
    save(options, &rows)?;
    if let Some(chart) = &options.chart {
        report::draw(&rows, chart)?;
    }
    ensure!(failures == 0, "{failures} rows failed; see above");
    ensure!(!rows.is_empty(), "no row matches on these devices");
    Ok(())
}

/// Times every chosen row. Returns the rows, and the number that failed.
fn measure(options: &Options) -> Result<(Vec<Row>, usize)> {
    let points = options.cloud.read()?;
    let devices = devices(options)?;
    let has_cuda = devices.iter().any(|device| device.backend() == Backend::Cuda);
    let library = Rc::new(CudaLibrary::new(options.cuda_peers.clone(), has_cuda)?);
    let (mut rows, mut failures) = (Vec::new(), 0);
    // CPUs go first, while nvcc compiles the CUDA peers in the background.
    for (gpu, scale) in [(false, Scale::Cpu), (true, Scale::Gpu)] {
        let scale = if options.quick { Scale::Quick } else { scale };
        let chosen = devices.iter().filter(|device| device.is_gpu() == gpu);
        let targets = chosen.map(|device| Target::new(device, scale, &library));
        let mut suite = Suite {
            targets: targets.collect::<Result<_>>()?,
            scale,
            filters: &options.filters,
            points: points.as_deref(),
            rows: &mut rows,
            failures: &mut failures,
        };
        for work in work::ALL {
            work(&mut suite);
            // A run that is cut short still leaves what it has measured.
            save(options, suite.rows)?;
        }
    }
    Ok((rows, failures))
}

fn devices(Options { backend, device, .. }: &Options) -> Result<Vec<Device>> {
    if let (Some(index), [_, ..]) = (*device, &backend[..]) {
        return backend.iter().map(|&backend| Ok(Device::open(backend, index)?)).collect();
    }
    let mut devices = Device::all()?;
    for &backend in backend {
        if devices.iter().all(|device| device.backend() != backend) {
            // The error says why there is none.
            devices.push(Device::open(backend, 0)?);
        }
    }
    devices.retain(|found| backend.is_empty() || backend.contains(&found.backend()));
    devices.retain(|found| device.is_none_or(|index| index == found.index()));
    Ok(devices)
}

fn save(options: &Options, rows: &[Row]) -> Result<()> {
    options.json.as_ref().map_or(Ok(()), |file| report::write(rows, file))
}
