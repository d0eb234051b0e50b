//! The oracle: a native build of the functions, which gives the expected results.

use std::ops::Range;
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use libloading::Library;
use tempfile::TempDir;

use crate::inputs::{TABLES, Trial};
use crate::interface::{Function, Row};
use crate::{build, source};

/// Runs a function for one thread. The library has its own copy of `std`, so it must catch its
/// own panics.
const ENTRY: &str = "
#[unsafe(no_mangle)]
pub static CALL: fn(usize, &mut dyn FnMut(Function)) = |number, call| {
    static QUIET: std::sync::Once = std::sync::Once::new();
    QUIET.call_once(|| std::panic::set_hook(Box::new(|_| ())));
    drop(std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| call(FUNCTIONS[number]))));
};
";

type Call = fn(usize, &mut dyn FnMut(Function));

pub struct Oracle {
    first: u64,
    call: Call,
    _library: Library,
    _folder: TempDir,
}

impl Oracle {
    /// Compiles and loads the functions, unoptimised. That is quickest, and shares no optimiser bug
    /// with the GPU build.
    pub fn build(seeds: Range<u64>) -> Result<Self> {
        let folder = TempDir::new()?;
        let [input, output] = ["oracle.rs", "oracle.so"].map(|name| folder.path().join(name));
        fs::write(&input, source::for_host(seeds.clone()) + ENTRY)?;
        let mut rustc = Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()));
        rustc.args(["--edition=2024", "--crate-type=cdylib", "--cap-lints=allow"]);
        rustc.args(["-Cdebug-assertions=off", "-Ccodegen-units=1", "-Cstrip=debuginfo"]);
        rustc.arg(format!("-Coverflow-checks={}", build::checks_overflow(seeds.start)));
        let run = rustc.arg(input).arg("-o").arg(&output).output().context("cannot run rustc")?;
        ensure!(run.status.success(), "{}", String::from_utf8_lossy(&run.stderr));

        // SAFETY: the library is safe Rust with no initialisers, and `ENTRY` gives `CALL` this
        // type. Its Rust ABI matches provided that the `rustc` above also built this program, as it
        // did under cargo.
        let (call, library) = unsafe {
            let library = Library::new(output)?;
            (**library.get::<*const Call>(b"CALL")?, library)
        };
        Ok(Self { first: seeds.start, call, _library: library, _folder: folder })
    }

    /// The expected rows of function `seed`, for each thread of each trial.
    pub fn run(&self, seed: u64, trials: &[Trial]) -> Vec<Row> {
        let mut rows = Vec::with_capacity(crate::rows::ROWS);
        for trial in trials {
            let (bytes, words) = (&TABLES.bytes[..trial.len], &TABLES.words[..trial.len]);
            for (thread, input) in trial.threads.iter().enumerate() {
                let (mut row, index) = (Row::ZERO, trial.offset + thread);
                (self.call)((seed - self.first) as usize, &mut |function| {
                    function(
                        input,
                        &trial.arguments,
                        index,
                        &TABLES.arrays,
                        bytes,
                        words,
                        &mut row,
                    );
                    row.returned = 1;
                });
                rows.push(row);
            }
        }
        rows
    }
}
