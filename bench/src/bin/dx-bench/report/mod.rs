//! The measured rows, and the forms in which they are shown and kept.

mod chart;
mod goals;
mod table;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

pub use chart::draw;
pub use table::tables;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Group {
    Kernel,
    /// Kernels that nobody has tuned for dx.
    Plain,
    /// The same with `fast_math`.
    Fast,
    Primitive,
    Launch,
    /// A row with no target for its ratio.
    Other,
}

impl Group {
    pub fn name(self) -> &'static str {
        match self {
            Self::Kernel => "kernel",
            Self::Plain => "plain",
            Self::Fast => "fast",
            Self::Primitive => "primitive",
            Self::Launch => "launch",
            Self::Other => "other",
        }
    }
}

/// Declares `Peer` with one name for the JSON and the tables.
macro_rules! peers {
    ($($peer:ident = $name:literal,)*) => {
        /// What dx is compared with.
        #[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
        pub enum Peer {
            $(#[serde(rename = $name)] $peer,)*
        }

        impl Peer {
            fn name(self) -> &'static str {
                match self {
                    $(Self::$peer => $name,)*
                }
            }
        }
    };
}

peers! {
    CudaCpp = "CUDA C++",
    OpenClGpu = "OpenCL C",
    OpenClCpu = "OpenCL C on a CPU",
    Rayon = "rayon",
    CpuBackend = "dx on the CPU backend",
    Cub = "CUB",
    Thrust = "Thrust",
    Cublas = "cuBLAS",
    FlashAttention = "FlashAttention-2",
    RawCuda = "cuLaunchKernel",
    RawOpenCl = "raw OpenCL",
    PlainCall = "a plain call",
    CudaGraph = "a graph in CUDA C++",
    CudaPool = "cudaMallocAsync",
    OneQueue = "the same on one queue",
}

/// One comparison on one device.
#[derive(Serialize, Deserialize)]
pub struct Row {
    pub group: Group,
    pub name: String,
    pub backend: String,
    pub device: String,
    pub dx_ms: f64,
    pub peer: Peer,
    pub peer_ms: f64,
    /// Only `plain` rows have it, as each of them is one new kernel.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub first_launch_ms: Option<f64>,
}

impl Row {
    pub fn ratio(&self) -> f64 {
        self.dx_ms / self.peer_ms
    }

    /// The backend and the device's name, which identify a column or a panel.
    fn device_label(&self) -> String {
        format!("{} ({})", self.backend, self.device)
    }
}

/// A row in the JSON.
#[derive(Serialize)]
struct Saved<'a> {
    #[serde(flatten)]
    row: &'a Row,
    #[serde(flatten)]
    ratios: Option<Ratios>,
}

/// The further fields of a `plain` row. Each row repeats the summary of the group on its device, so
/// that the file stays a list of measurements. Reading ignores these fields.
#[derive(Serialize)]
struct Ratios {
    ratio: f64,
    geometric_mean: f64,
    worst: f64,
}

impl Ratios {
    fn of(row: &Row, all: &[Row]) -> Self {
        let alike = all.iter().filter(|other| other.group == row.group);
        let alike =
            Vec::from_iter(alike.filter(|other| other.device_label() == row.device_label()));
        let worst = alike.iter().map(|row| row.ratio()).fold(0.0, f64::max);
        Self { ratio: row.ratio(), geometric_mean: geometric_mean(&alike), worst }
    }
}

fn geometric_mean(rows: &[&Row]) -> f64 {
    let logarithms: f64 = rows.iter().map(|row| row.ratio().ln()).sum();
    (logarithms / rows.len() as f64).exp()
}

pub fn write(rows: &[Row], file: &Path) -> Result<()> {
    let ratios =
        |row: &Row| matches!(row.group, Group::Plain | Group::Fast).then(|| Ratios::of(row, rows));
    let saved = Vec::from_iter(rows.iter().map(|row| Saved { row, ratios: ratios(row) }));
    let text = serde_json::to_string_pretty(&saved)? + "\n";
    fs::write(file, text).with_context(|| format!("cannot write {}", file.display()))
}

pub fn read(files: &[PathBuf]) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    for file in files {
        let read = || anyhow::Ok(serde_json::from_str::<Vec<Row>>(&fs::read_to_string(file)?)?);
        rows.extend(read().with_context(|| format!("cannot read {}", file.display()))?);
    }
    Ok(rows)
}

/// Groups the rows by `key`, in the order of each key's first row. Rows of CUDA come first, then
/// those of OpenCL, then those of the CPU backend.
fn grouped<'a, K: PartialEq>(
    rows: impl IntoIterator<Item = &'a Row>,
    key: impl Fn(&Row) -> K,
) -> Vec<(K, Vec<&'a Row>)> {
    let mut rows = Vec::from_iter(rows);
    rows.sort_by_key(|row| {
        (row.backend != "cuda", row.backend == "cpu", row.peer == Peer::OpenClCpu)
    });
    let mut groups: Vec<(K, Vec<&Row>)> = Vec::new();
    for row in rows {
        let key = key(row);
        match groups.iter_mut().find(|(known, _)| *known == key) {
            Some((_, rows)) => rows.push(row),
            None => groups.push((key, vec![row])),
        }
    }
    groups
}
