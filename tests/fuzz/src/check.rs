//! Runs one kernel on one device, and judges the result.

use std::cell::Cell;
use std::{panic, ptr};

use dx_fuzz::{Case, Input, Row, Thread};
use dx_runtime::{Launch, Panic, Queue};
use dx_std::DxCell;
use fastrand::Rng;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

thread_local! {
    /// `Some` while a kernel's body runs as plain Rust: the line at which it panicked, or 0.
    static LINE: Cell<Option<u32>> = const { Cell::new(None) };
}

/// Installs a panic hook that records a panic of a kernel's body in `LINE`, and does not print it.
pub fn install_hook() {
    let usual = panic::take_hook();
    panic::set_hook(Box::new(move |info| match LINE.get() {
        Some(_) => LINE.set(info.location().map(|at| at.line())),
        None => usual(info),
    }));
}

/// Runs a kernel on `queue`, and compares it with the CPU backend and, if possible, plain Rust.
/// Returns whether a thread panicked, as the references agree that it should.
pub fn case(case: &Case, queue: &Queue, cpu: &Queue) -> Result<bool> {
    let run = Run::new(case);
    let (expected, cpu_panic) = run.on(cpu).map_err(|error| format!("on the CPU: {error}"))?;
    let (words, panic) = run.on(queue)?;
    if let Some(body) = case.plain {
        run.compare(&words, &run.plain(body)?, "plain Rust")?;
    }
    run.compare(&words, &expected, "the CPU backend")?;
    run.check_panic(&expected, cpu_panic.as_ref())
        .map_err(|error| format!("on the CPU: {error}"))?;
    run.check_panic(&words, panic.as_ref())?;
    Ok(panic.is_some())
}

/// A kernel with its input.
struct Run<'a> {
    case: &'a Case,
    /// The threads in a block.
    size: usize,
    input: Vec<Input>,
    salt: u64,
}

impl<'a> Run<'a> {
    fn new(case: &'a Case) -> Self {
        let (mut rng, size) = (Rng::with_seed(!case.seed), Thread::count(case.block));
        let threads = 0..size * Thread::count(case.grid);
        let input = threads.map(|_| std::array::from_fn(|_| word(&mut rng))).collect();
        Self { case, size, input, salt: rng.u64(..) }
    }

    fn blank_output(&self) -> Vec<u64> {
        [&Row::CONTENDED[..], &vec![0; self.input.len() * Row::LEN]].concat()
    }

    /// Launches the kernel, and returns its output and the panic that the queue reported.
    fn on(&self, queue: &Queue) -> Result<(Vec<u64>, Option<Panic>)> {
        let input = queue.upload(&self.input)?;
        let mut out = queue.upload(&self.blank_output())?;
        let launch = Launch::new(self.case.grid, self.case.block);
        queue.launch(launch, (self.case.kernel)(), (&input, self.salt, &mut out))?;
        let panic = queue.wait().err().map(|error| error.panic().cloned().ok_or(error));
        let panic = panic.transpose()?;
        Ok((queue.download(&out)?, panic))
    }

    /// Calls `body` for each thread in turn, with no backend, and returns the output.
    fn plain(&self, body: fn(Thread)) -> Result<Vec<u64>> {
        let words: Vec<_> = self.blank_output().into_iter().map(Cell::new).collect();
        // SAFETY: `Cell<u64>` and `DxCell<u64>` are both transparent wrappers of
        // `UnsafeCell<u64>`.
        let out = unsafe { &*(ptr::from_ref(words.as_slice()) as *const [DxCell<u64>]) };
        for number in 0..self.input.len() {
            let (block, id) = (number / self.size, number % self.size);
            let thread = Thread::new((&self.input, self.salt, out), block, self.size, id);
            LINE.set(Some(0));
            drop(panic::catch_unwind(panic::AssertUnwindSafe(|| body(thread))));
            let line = LINE.take().unwrap_or_default();
            if u64::from(line) != words[Row::CONTENDED.len() + number * Row::LEN].get() {
                Err(format!("the generator is wrong: it did not mark the panic at line {line}"))?;
            }
        }
        Ok(words.iter().map(Cell::get).collect())
    }

    fn compare(&self, words: &[u64], expected: &[u64], reference: &str) -> Result<()> {
        let mut wrong = (0..words.len()).filter(|&i| words[i] != expected[i]);
        let Some(first) = wrong.next() else { return Ok(()) };
        let (thread, what) = match first.checked_sub(Row::CONTENDED.len()) {
            None => ("the launch".into(), format!("its contended word {first}")),
            Some(word) => match (self.name(word / Row::LEN), word % Row::LEN) {
                (thread, 0) => (thread, "the line of its panic".into()),
                (thread, 1) => (thread, "its hash".into()),
                (thread, word) => (thread, format!("its value {}", word - 2)),
            },
        };
        let (got, expected, more) = (words[first], expected[first], wrong.count());
        Err(format!(
            "{thread} has {got:#x} as {what}, but {reference} gives {expected:#x}; {more} more \
             words differ"
        ))?
    }

    /// Checks the reported panic against the lines that the threads recorded with [`Row::mark`].
    fn check_panic(&self, words: &[u64], panic: Option<&Panic>) -> Result<()> {
        let mut lines = words[Row::CONTENDED.len()..].iter().step_by(Row::LEN);
        let Some(panic) = panic else {
            let Some(number) = lines.position(|&line| line != 0) else { return Ok(()) };
            return Err(format!("{} panicked, and that was not reported", self.name(number)))?;
        };
        let block = Thread::number(panic.block, self.case.grid);
        let noted = lines.nth(block * self.size + Thread::number(panic.thread, self.case.block));
        let file = format!("k{}.rs", self.case.seed);
        match (&panic.location, noted) {
            (Some(at), Some(&line)) if u64::from(at.line) == line && at.file.ends_with(&file) => {
                Ok(())
            }
            _ => Err(format!("the thread noted line {noted:?}, but the report is: {panic}"))?,
        }
    }

    fn name(&self, number: usize) -> String {
        format!("thread {} of block {}", number % self.size, number / self.size)
    }
}

/// A word that is often an edge value of some type, or a float of moderate size.
fn word(rng: &mut Rng) -> u64 {
    let near = rng.i64(-1..=1) as u64;
    let moderate = (rng.f64() - 0.5) * f64::from(1 << rng.u8(..20));
    let floats = [0.0, -0.0, 0.5, -1.5, 2.5, 255.5, 2147483648.0, f64::INFINITY, f64::NAN];
    let edge = floats[rng.usize(..floats.len())];
    match rng.u8(..10) {
        0 => rng.i64(-4..40) as u64,
        1 => (1u64 << ((8 << rng.u8(..4)) - 1)).wrapping_add(near),
        2 => rng.u64(..) >> rng.u8(..64),
        3 => edge.to_bits(),
        4 => u64::from((edge as f32).to_bits()),
        5..8 => moderate.to_bits() & !0xffff_ffff | u64::from((moderate as f32).to_bits()),
        _ => rng.u64(..),
    }
}
