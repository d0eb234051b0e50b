//! Driving the CUDA C++ twin through its standard input and output.

use std::io::{BufRead, BufReader, BufWriter, Read, Write};
use std::path::Path;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use dx_examples::hologram::kernel::{Complex, Plane, Source, Window};
use dx_examples::hologram::{Job, Method, Size};

const STOPPED: &str = "the twin has stopped";

/// A running twin that holds one job. `cuda/hologram.cu` describes what the two say.
pub struct Twin {
    process: Child,
    input: BufWriter<ChildStdin>,
    output: BufReader<ChildStdout>,
    pixels: usize,
    device: String,
}

impl Twin {
    pub fn start(program: &Path, job: &Job) -> Result<Self> {
        let mut process = Command::new(std::path::absolute(program)?)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .with_context(|| format!("cannot start the twin, {}", program.display()))?;
        let input = BufWriter::new(process.stdin.take().context(STOPPED)?);
        let output = BufReader::new(process.stdout.take().context(STOPPED)?);
        let pixels = job.size.width * job.size.height;
        let mut twin = Self { process, input, output, pixels, device: String::new() };
        twin.send(job).context(STOPPED)?;
        twin.device = twin.line()?;
        Ok(twin)
    }

    /// The name of the GPU that it runs on.
    pub fn device(&self) -> &str {
        &self.device
    }

    /// Renders the whole picture in one launch, and returns the time by the twin's own clock.
    pub fn render(&mut self) -> Result<Duration> {
        self.ask("render")?;
        Ok(Duration::from_nanos(self.line()?.parse()?))
    }

    pub fn field(&mut self) -> Result<Vec<Complex>> {
        self.ask("field")?;
        let mut field = vec![Complex::default(); self.pixels];
        for part in field.as_flattened_mut() {
            let mut bytes = [0; 8];
            self.output.read_exact(&mut bytes).context(STOPPED)?;
            *part = f64::from_le_bytes(bytes);
        }
        Ok(field)
    }

    /// Rust prints enough digits to give the twin the very same floats.
    fn send(&mut self, job: &Job) -> std::io::Result<()> {
        let (Size { width, height }, Plane { left, top, pitch, max_sine }) = (job.size, job.plane);
        let (fresnel, count) = (u8::from(job.method == Method::Fresnel), job.sources.len());
        writeln!(self.input, "{fresnel} {width} {height} {count} {left} {top} {pitch} {max_sine}")?;
        for &Source { window, x, y, depth_squared, gain, depth, curvature } in &job.sources {
            let Window { left, right, top, bottom } = window;
            write!(self.input, "{left} {right} {top} {bottom} ")?;
            writeln!(self.input, "{x} {y} {depth_squared} {gain} {depth} {curvature}")?;
        }
        self.input.flush()
    }

    fn ask(&mut self, request: &str) -> Result<()> {
        writeln!(self.input, "{request}").and_then(|()| self.input.flush()).context(STOPPED)
    }

    fn line(&mut self) -> Result<String> {
        let mut line = String::new();
        ensure!(self.output.read_line(&mut line)? > 0, STOPPED);
        Ok(line.trim_end().to_owned())
    }
}

impl Drop for Twin {
    fn drop(&mut self) {
        // If it cannot be asked, it has stopped already.
        let _ = self.ask("quit");
        let _ = self.process.wait();
    }
}
