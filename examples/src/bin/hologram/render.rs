//! The two ways to use the devices, and what is printed meanwhile.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use dx_examples::hologram::kernel::Complex;
use dx_examples::hologram::{Camera, Job, Renderer, Share, checksum, spread};
use dx_runtime::{Device, ErrorKind};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// How often progress is printed where there is no terminal to draw a bar on.
const NOTE_EVERY: Duration = Duration::from_secs(5);

/// The hologram, and its reconstruction.
pub struct Fields {
    pub field: Vec<Complex>,
    pub light: Vec<Complex>,
}

/// Does all the work on each device in turn, and checks that they give the same bits.
pub fn on_each(devices: &[Device], job: &Job, camera: &Camera) -> Result<Fields> {
    let table = Table::new(devices);
    let mut first = None;
    for device in devices {
        let Some(mut renderer) = renderer(device, job)? else { continue };
        let failed = || format!("cannot render on {device}");
        let (progress, mut time) =
            (Progress::new(device.backend().to_string(), job), Duration::ZERO);
        for rows in renderer.strips() {
            time += renderer.render(rows.clone()).with_context(failed)?;
            progress.add(rows.len());
        }
        let field = renderer.field().with_context(failed)?;
        drop((progress, renderer));
        let field_sum = table.line(&device.to_string(), time, &field);
        let (light, light_sum) = reconstruct(&table, device, camera, &field)?;
        let sums = [field_sum, light_sum];
        let (first_device, first_sums, _) =
            first.get_or_insert((device, sums, Fields { field, light }));
        ensure!(
            sums == *first_sums,
            "the checksums of {first_device} and {device} differ, so one gave wrong numbers; no \
             picture was written"
        );
    }
    first.map(|(.., fields)| fields).context("no device could render the hologram")
}

/// Shares the hologram's rows out, and reconstructs it on the device that did most of them.
pub fn together(devices: &[Device], job: &Job, camera: &Camera) -> Result<Fields> {
    let table = Table::new(devices);
    let (mut usable, mut renderers) = (Vec::new(), Vec::new());
    for device in devices {
        if let Some(renderer) = renderer(device, job)? {
            usable.push(device);
            renderers.push(renderer);
        }
    }
    let (progress, start) = (Progress::new("together".into(), job), Instant::now());
    let (field, shares) = spread(&mut renderers, job.size, |rows| progress.add(rows))?;
    let time = start.elapsed();
    drop((progress, renderers));

    for (device, Share { strips, rows }) in usable.iter().zip(&shares) {
        println!("{device:0$}  {rows:7} rows  strips={strips}", table.width);
    }
    table.line("together", time, &field);
    let fastest = usable.iter().zip(shares).max_by_key(|(_, share)| share.rows);
    let (fastest, _) = fastest.expect("some device rendered the field");
    let (light, _) = reconstruct(&table, fastest, camera, &field)?;
    Ok(Fields { field, light })
}

/// `None`, with a warning, for a device that cannot run the kernel. Some GPUs have no `f64`.
fn renderer<'a>(device: &Device, job: &'a Job) -> Result<Option<Renderer<'a>>> {
    match Renderer::new(device, job) {
        Err(error) if error.kind() == ErrorKind::Unsupported => {
            eprintln!("warning: skipped {device}: {error}");
            Ok(None)
        }
        outcome => outcome.map(Some).with_context(|| format!("cannot render on {device}")),
    }
}

fn reconstruct(
    table: &Table,
    device: &Device,
    camera: &Camera,
    field: &[Complex],
) -> Result<(Vec<Complex>, u64)> {
    let (light, time) = (camera.reconstruct(device, field))
        .with_context(|| format!("cannot reconstruct on {device}"))?;
    let checksum = table.line(RECONSTRUCTION, time, &light);
    Ok((light, checksum))
}

const RECONSTRUCTION: &str = "  reconstruction";

/// Lines on standard output, whose first column has room for any device's name.
struct Table {
    width: usize,
}

impl Table {
    fn new(devices: &[Device]) -> Self {
        let names = devices.iter().map(|device| device.to_string().len());
        Self { width: names.fold(RECONSTRUCTION.len(), usize::max) }
    }

    /// Returns the checksum that it prints.
    fn line(&self, name: &str, time: Duration, field: &[Complex]) -> u64 {
        let (checksum, milliseconds) = (checksum(field), time.as_secs_f64() * 1e3);
        println!("{name:0$}  {milliseconds:9.1} ms  checksum={checksum:016x}", self.width);
        checksum
    }
}

/// The rows that are done, on standard error.
struct Progress {
    bar: ProgressBar,
    rows: u64,
    last_note: Mutex<Instant>,
}

impl Progress {
    fn new(name: String, job: &Job) -> Self {
        let style = ProgressStyle::with_template("{prefix:6} {wide_bar} {percent:>3}%, {eta} left");
        let rows = job.size.height as u64;
        let bar = ProgressBar::new(rows)
            .with_style(style.expect("the template is valid"))
            .with_prefix(name)
            .with_finish(ProgressFinish::AndClear);
        bar.tick();
        Self { bar, rows, last_note: Mutex::new(Instant::now()) }
    }

    fn add(&self, rows: usize) {
        self.bar.inc(rows as u64);
        let mut last_note =
            self.last_note.lock().expect("no thread panics while it holds the lock");
        if self.bar.is_hidden() && last_note.elapsed() >= NOTE_EVERY {
            eprintln!("  {} {}%", self.bar.prefix(), 100 * self.bar.position() / self.rows);
            *last_note = Instant::now();
        }
    }
}
