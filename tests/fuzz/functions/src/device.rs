//! Runs functions on a device. This is the worker process's side.

use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use dx_runtime::{Buffer, Device, Launch, Module, Queue};

use crate::batch::{self, Batch};
use crate::inputs::{self, BLOCK_THREADS, BLOCKS, TABLES, THREADS};
use crate::interface::{Arrays, Row};
use crate::rows::{self, ROWS};
use crate::source;

/// The answer for a function whose results are in its [`results_file`].
pub const WRONG_RESULT: &str = "a wrong result";

/// The file in which a worker leaves a function's wrong results, for `explain`.
pub fn results_file(folder: &Path, device: &Device, seed: u64) -> PathBuf {
    folder.join(format!("{seed}.{}{}.results", device.backend(), device.index()))
}

/// A batch that is loaded on a device.
pub struct Loaded {
    batch: Batch,
    digests: Vec<u64>,
    device: Device,
    queue: Queue,
    module: Module,
    arrays: Buffer<Arrays>,
    bytes: Buffer<u8>,
    words: Buffer<u32>,
}

impl Loaded {
    pub fn new(batch: Batch, device: Device) -> Result<Self> {
        let queue = device.queue()?;
        Ok(Self {
            digests: batch.digests()?,
            module: Module::from_bytes(&device, &batch.ptx()?)?,
            arrays: queue.upload(std::slice::from_ref(&TABLES.arrays))?,
            bytes: queue.upload(&TABLES.bytes)?,
            words: queue.upload(&TABLES.words)?,
            batch,
            device,
            queue,
        })
    }

    /// Runs functions of one kernel, and fails unless all give the oracle's results.
    pub fn check(&self, seeds: Range<u64>) -> Result<()> {
        let (rows, reported_panic) = self.run(seeds.clone())?;
        for (seed, rows) in seeds.clone().zip(rows.chunks(ROWS)) {
            if rows::digest(seed, rows) != self.digests[(seed - self.batch.seeds.start) as usize] {
                if seeds.end - seeds.start == 1 {
                    let words: Vec<_> = rows.iter().flat_map(Row::as_words).copied().collect();
                    batch::write_words(
                        &results_file(&self.batch.folder, &self.device, seed),
                        &words,
                    )?;
                }
                bail!(WRONG_RESULT);
            }
        }
        let panicked = rows.iter().any(|row| row.returned == 0);
        ensure!(reported_panic || !panicked, "a thread panicked, and that was not reported");
        ensure!(panicked || !reported_panic, "a panic was reported, and every thread returned");
        Ok(())
    }

    /// The rows of each function in turn, and whether the queue reported a panic.
    fn run(&self, seeds: Range<u64>) -> Result<(Vec<Row>, bool)> {
        let (queue, number) = (&self.queue, source::kernel_of(seeds.start).start);
        let kernel = self.module.function(&format!("k{number}"))?;
        let mut rows = queue.zeros::<Row>(seeds.clone().count() * ROWS)?;
        for (launch_number, trial) in inputs::trials(number).iter().enumerate() {
            dx_runtime::__private::specialise_every_launch(trial.is_specialised);
            let launch = Launch::new(BLOCKS, BLOCK_THREADS).offset(trial.offset, 0, 0);
            let inputs = queue.upload(&trial.threads)?;
            for (function, seed) in seeds.clone().enumerate() {
                let first = function * ROWS + launch_number * THREADS;
                // `source::for_gpu` declares the parameters.
                let mut call = kernel.new_call();
                call.set(0, source::selector(seed))?.set(1, &inputs)?.set(2, &self.arrays)?;
                call.set(3, self.bytes.view(..trial.len)?)?;
                call.set(4, self.words.view(..trial.len)?)?;
                call.set(5, rows.view_mut(first..first + THREADS)?)?;
                let scalars = trial.arguments;
                call.set(6, scalars.a8)?.set(7, scalars.b8)?;
                call.set(8, scalars.a16)?.set(9, scalars.b16)?;
                call.set(10, scalars.a32)?.set(11, scalars.b32)?;
                call.set(12, scalars.a64)?.set(13, scalars.b64)?;
                call.set(14, scalars.a128)?.set(15, scalars.b128)?;
                queue.call(launch, &mut call)?;
            }
        }
        let reported_panic = match queue.wait() {
            Ok(()) => false,
            Err(error) if error.panic().is_some() => true,
            Err(error) => return Err(error.into()),
        };
        Ok((queue.download(&rows)?, reported_panic))
    }
}
