//! `DX_TRACE`: the work of every queue with its device's times, in Chrome's trace format.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::path::PathBuf;
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, Instant};

use jzon::{JsonValue, object};

use crate::driver::{Event, Stream};
use crate::memory::context::Context;
use crate::types::shape::Shape;
use crate::{Error, ErrorKind, EventOptions, Result, lock};

/// From this many pending pieces of work on, a queue writes the finished ones without a wait.
const BACKLOG: usize = 1024;
/// CUDA gives the time between two events as an `f32`, so they must not be far apart.
const ANCHOR_LIFE: Duration = Duration::from_millis(100);

/// The kind of work that `QueueCore::submit` is given. Copies and fills have their size in bytes.
#[derive(Clone, Copy)]
pub enum Work<'a> {
    Launch(&'a str, &'a Shape),
    Write(usize),
    Read(usize),
    Copy(usize),
    Fill(usize),
    Replay {
        steps: usize,
        launches: bool,
    },
    /// Whatever another library goes on to queue.
    Foreign,
    /// No command. It only puts the queue behind the earlier uses of some regions.
    Nothing,
}

impl Work<'_> {
    fn describe(self) -> Option<JsonValue> {
        let (name, category, args) = match self {
            Self::Launch(kernel, Shape { grid, block, shared_bytes, .. }) => {
                let (grid, block) = (grid.to_string(), block.to_string());
                (
                    kernel,
                    "launch",
                    object! { grid: grid, block: block, shared_bytes: *shared_bytes },
                )
            }
            Self::Write(bytes) => ("write", "copy", object! { bytes: bytes }),
            Self::Read(bytes) => ("read", "copy", object! { bytes: bytes }),
            Self::Copy(bytes) => ("copy", "copy", object! { bytes: bytes }),
            Self::Fill(bytes) => ("fill", "copy", object! { bytes: bytes }),
            Self::Replay { steps, .. } => ("replay", "replay", object! { steps: steps }),
            Self::Foreign | Self::Nothing => return None,
        };
        Some(object! { name: name, cat: category, ph: "X", args: args })
    }
}

struct Trace {
    path: PathBuf,
    start: Instant,
    output: Mutex<Output>,
}

struct Output {
    file: File,
    is_empty: bool,
    /// The trace has a process for each device, and a thread for each queue.
    devices: Vec<String>,
    queues: usize,
}

impl Trace {
    fn get() -> Result<Option<&'static Self>> {
        static TRACE: OnceLock<Result<Option<Trace>>> = OnceLock::new();
        let create = |path: PathBuf| {
            let file = File::create(&path).and_then(|mut file| file.write_all(b"[]").and(Ok(file)));
            let file = file.map_err(|error| not_written(&path, &error))?;
            let output =
                Mutex::new(Output { file, is_empty: true, devices: Vec::new(), queues: 0 });
            Ok(Self { path, start: Instant::now(), output })
        };
        let path = || std::env::var_os("DX_TRACE").filter(|path| !path.is_empty());
        let trace = TRACE.get_or_init(|| path().map(|path| create(path.into())).transpose());
        trace.as_ref().map(Option::as_ref).map_err(Error::clone)
    }

    /// Adds events. They replace the closing bracket, so that the file is whole however the process
    /// ends.
    fn append(&self, events: &[JsonValue]) -> Result<()> {
        let (mut output, mut text) = (lock(&self.output), String::new());
        for event in events {
            text += if std::mem::take(&mut output.is_empty) { "\n" } else { ",\n" };
            text += &event.dump();
        }
        text += "]";
        let file = &mut output.file;
        let written = file.seek(SeekFrom::End(-1)).and_then(|_| file.write_all(text.as_bytes()));
        written.map_err(|error| not_written(&self.path, &error))
    }
}

fn not_written(path: &std::path::Path, error: &io::Error) -> Error {
    let path = path.display();
    Error::new(ErrorKind::Io, format_args!("cannot write {path}, which DX_TRACE names: {error}"))
}

/// One queue's row of the trace.
pub struct Track {
    trace: &'static Trace,
    device: usize,
    queue: usize,
    state: Mutex<State>,
}

struct State {
    /// An event that has happened, from which later ones are timed.
    anchor: Box<dyn Event>,
    /// The time of `anchor` since the start of the trace.
    anchor_time: Duration,
    pending: VecDeque<Slice>,
}

/// A piece of work whose times have not been written yet.
struct Slice {
    description: JsonValue,
    start: Box<dyn Event>,
    end: Box<dyn Event>,
}

impl Track {
    pub fn open(context: &Context, stream: &dyn Stream) -> Result<Option<Self>> {
        let Some(trace) = Trace::get()? else { return Ok(None) };
        let (name, mut output) = (context.to_string(), lock(&trace.output));
        if !output.devices.contains(&name) {
            output.devices.push(name.clone());
        }
        output.queues += 1;
        let device = 1 + output.devices.iter().take_while(|other| **other != name).count();
        let queue = output.queues;
        drop(output);
        let label = |what: &str, name: String| {
            object! { name: what, ph: "M", pid: device, tid: queue, args: { name: name } }
        };
        trace.append(&[
            label("process_name", name),
            label("thread_name", format!("queue {queue}")),
        ])?;

        let anchor = stream.record_event(EventOptions::new())?;
        anchor.wait()?;
        // A driver with no timers is refused now, and not at each wait.
        anchor.since(&*anchor).map_err(|error| error.during("DX_TRACE is set"))?;
        let state = State { anchor, anchor_time: trace.start.elapsed(), pending: VecDeque::new() };
        Ok(Some(Self { trace, device, queue, state: Mutex::new(state) }))
    }

    /// Calls `give`, which queues the work, between two timed events.
    #[cold]
    pub fn time(
        &self,
        stream: &dyn Stream,
        work: Work<'_>,
        give: impl FnOnce(&dyn Stream) -> Result<()>,
    ) -> Result<()> {
        let Some(description) = work.describe() else { return give(stream) };
        let start = stream.record_event(EventOptions::new())?;
        give(stream)?;
        let end = stream.record_event(EventOptions::new())?;
        let mut state = lock(&self.state);
        state.pending.push_back(Slice { description, start, end });
        let is_long = state.pending.len() >= BACKLOG;
        drop(state);
        if is_long { self.flush() } else { Ok(()) }
    }

    /// Writes the work that has ended.
    pub fn flush(&self) -> Result<()> {
        let (mut state, mut events) = (lock(&self.state), Vec::new());
        while state.pending.front().map_or(Ok(false), |slice| slice.end.is_done())?
            && let Some(Slice { description: mut event, start, end }) = state.pending.pop_front()
        {
            let (from, to) = (start.since(&*state.anchor)?, end.since(&*state.anchor)?);
            let microseconds = |time: Duration| time.as_nanos() as f64 / 1000.0;
            event["ts"] = microseconds(state.anchor_time + from).into();
            event["dur"] = microseconds(end.since(&*start)?).into();
            (event["pid"], event["tid"]) = (self.device.into(), self.queue.into());
            events.push(event);
            if to > ANCHOR_LIFE {
                state.anchor = end;
                state.anchor_time += to;
            }
        }
        if events.is_empty() { Ok(()) } else { self.trace.append(&events) }
    }
}
