//! Builds a batch: the PTX by dx's own pipeline, and the expected results by the oracle.

use std::fs::{self, File};
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};

use crate::batch::Batch;
use crate::oracle::Oracle;
use crate::{generate, inputs, rows, source};

/// The functions in a batch. More would save little of the fixed cost of a build.
pub const BATCH_FUNCTIONS: u64 = 1000;

/// Splits the seeds at the boundaries of batches.
pub fn batches(seeds: Range<u64>) -> impl Iterator<Item = Range<u64>> {
    let numbers = seeds.start / BATCH_FUNCTIONS..seeds.end.div_ceil(BATCH_FUNCTIONS);
    let starts = numbers.map(|number| number * BATCH_FUNCTIONS);
    starts.map(move |start| start.max(seeds.start)..seeds.end.min(start + BATCH_FUNCTIONS))
}

/// Whether the batch of this function has overflow checks, on the GPU and in the oracle.
pub fn checks_overflow(seed: u64) -> bool {
    seed / BATCH_FUNCTIONS % 4 == 3
}

const REPOSITORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../..");

/// Builds batches in one scratch package, whose source it rewrites for each.
pub struct Builder {
    target: PathBuf,
    package: PathBuf,
    /// The package's manifest, without its profile.
    manifest: String,
    /// A file lock, which keeps other runs with this target folder from rewriting the package.
    _lock: File,
}

impl Builder {
    /// `target` is a target folder of cargo's, by default the repository's.
    pub fn new(target: Option<&Path>) -> Result<Self> {
        let repository = Path::new(REPOSITORY).canonicalize().context("dx's source has moved")?;
        let target = std::path::absolute(target.unwrap_or(&repository.join("target")))?;
        let package = target.join("fuzz-functions");
        fs::create_dir_all(package.join("src"))?;
        let lock = File::create(package.join("lock"))?;
        lock.lock()?;

        let dx_std = repository.join("dx-std");
        let manifest = format!(
            "[package]\nname = \"functions\"\nversion = \"0.0.0\"\nedition = \"2024\"\n\n\
             [dependencies]\ndx-std.path = {dx_std:?}\n\n[workspace]\n"
        );
        // The package has only a GPU build, and this is all that `dx_build::build()` does in one.
        let script = "fn main() { println!(\"cargo::rerun-if-changed=build.rs\ncargo::rustc-env=DX_PTX_DIR=\") }";
        fs::write(package.join("build.rs"), script)?;
        fs::copy(repository.join("Cargo.lock"), package.join("Cargo.lock"))?;
        Ok(Self { target, package, manifest, _lock: lock })
    }

    /// Builds and writes a batch. If the GPU build fails, the error names the smallest range of
    /// functions that bisection finds to fail.
    pub fn build(&self, batch: &Batch, compress: bool) -> Result<()> {
        let seeds = batch.seeds.clone();
        let oracle = Oracle::build(seeds.clone())
            .with_context(|| format!("the functions {seeds:?} are not valid Rust"))?;
        let ptx = self.ptx(seeds.clone()).map_err(|error| self.bisect(seeds.clone(), error))?;
        let mut digests = Vec::new();
        for seeds in source::kernels(seeds) {
            let trials = inputs::trials(seeds.start);
            digests.extend(seeds.map(|seed| rows::digest(seed, &oracle.run(seed, &trials))));
        }
        batch.write(&ptx, &digests, compress)
    }

    fn ptx(&self, seeds: Range<u64>) -> Result<String> {
        let profile =
            format!("[profile.release]\noverflow-checks = {}", checks_overflow(seeds.start));
        fs::write(self.package.join("Cargo.toml"), format!("{}\n{profile}\n", self.manifest))?;
        fs::write(self.package.join("src/lib.rs"), source::for_gpu(seeds))?;
        Ok(dx_build::__private::build_ptx(&self.package, &Default::default(), &self.target)?
            .to_ptx())
    }

    /// Bisects seeds that fail to build with `error`.
    fn bisect(&self, seeds: Range<u64>, error: anyhow::Error) -> anyhow::Error {
        let Range { start, end } = seeds;
        if end - start == 1 {
            return anyhow!(
                "function {start} does not build: {error:#}\n{}",
                generate::function(start)
            );
        }
        let middle = start.midpoint(end);
        for half in [start..middle, middle..end] {
            if let Err(error) = self.ptx(half.clone()) {
                return self.bisect(half, error);
            }
        }
        anyhow!("the functions {seeds:?} do not build together: {error:#}")
    }
}
