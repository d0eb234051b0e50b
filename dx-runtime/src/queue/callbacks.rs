//! Host functions that run when a queue reaches them.
//!
//! Each queue has a thread for them. A driver's own callbacks may not call the driver, which safe
//! code could not promise: dropping a buffer is enough.

use std::any::Any;
use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Condvar, Mutex, mpsc};
use std::thread;

use super::{QueueCore, THREAD_STACK_BYTES};
use crate::driver::Event;
use crate::memory::reports::Outstanding;
use crate::{Error, ErrorKind, EventOptions, Operation, Result, lock};

thread_local! {
    static IN_CALLBACK: Cell<bool> = const { Cell::new(false) };
}

/// The handle to a queue's callback thread, which ends when the handle is dropped.
pub struct Callbacks {
    jobs: mpsc::Sender<Job>,
    shared: Arc<Shared>,
}

struct Job {
    /// The end of the work that the callback comes after.
    event: Box<dyn Event>,
    outstanding: Outstanding,
    callback: Box<dyn FnOnce(Result<()>) + Send>,
}

#[derive(Default)]
struct Shared {
    progress: Mutex<Progress>,
    changed: Condvar,
}

#[derive(Default)]
struct Progress {
    /// How many callbacks have been queued, and how many of them have returned.
    given: u64,
    done: u64,
    /// The first panic of a callback that no wait has returned.
    failure: Option<Error>,
}

impl QueueCore {
    pub fn on_done(&self, callback: impl FnOnce(Result<()>) + Send + 'static) -> Result<()> {
        Operation::Event.run(|| {
            let outstanding = self.timeline.outstanding();
            let event =
                self.stream().record_event(EventOptions::new().blocking(true).timing(false))?;
            let callbacks = match self.callbacks.get() {
                Some(callbacks) => callbacks,
                None => {
                    let started = Callbacks::start()?;
                    self.callbacks.get_or_init(|| started)
                }
            };
            let mut progress = lock(&callbacks.shared.progress);
            progress.given += 1;
            let sent =
                callbacks.jobs.send(Job { event, outstanding, callback: Box::new(callback) });
            sent.expect("the thread ends only after its queue");
            Ok(())
        })
    }
}

impl Callbacks {
    fn start() -> Result<Self> {
        let (jobs, received) = mpsc::channel::<Job>();
        let callbacks = Self { jobs, shared: Arc::default() };
        let shared = callbacks.shared.clone();
        let serve = move || {
            IN_CALLBACK.set(true);
            for job in received {
                let failure = job.run();
                let mut progress = lock(&shared.progress);
                progress.done += 1;
                progress.failure = progress.failure.take().or(failure);
                shared.changed.notify_all();
            }
        };
        let builder =
            thread::Builder::new().name("dx callbacks".into()).stack_size(THREAD_STACK_BYTES);
        if let Err(error) = builder.spawn(serve) {
            let error = Error::new(ErrorKind::OutOfMemory, error);
            return Err(error.during("cannot start a thread for callbacks"));
        }
        Ok(callbacks)
    }

    /// Waits for the callbacks given so far.
    pub fn wait(&self) {
        // A callback could be waiting for itself, or for another that waits for it.
        if IN_CALLBACK.get() {
            return;
        }
        let Shared { progress, changed } = &*self.shared;
        let given = lock(progress).given;
        let is_behind = |progress: &mut Progress| progress.done < given;
        // A callback's launch on the CPU backend needs rayon's workers, and all may be waiting
        // here.
        #[cfg(dx_cpu)]
        while is_behind(&mut lock(progress))
            && let Some(found) = crate::memory::reader::Reader::nested(rayon::yield_now)
        {
            if found == rayon::Yield::Idle {
                let moment = std::time::Duration::from_millis(1);
                drop(changed.wait_timeout_while(lock(progress), moment, is_behind));
            }
        }
        drop(changed.wait_while(lock(progress), is_behind));
    }

    /// Fails with the panic of a callback, once.
    pub fn report(&self) -> Result<()> {
        lock(&self.shared.progress).failure.take().map_or(Ok(()), Err)
    }
}

impl Job {
    /// Waits for the work and calls the callback. If that panics, it gives the error.
    fn run(self) -> Option<Error> {
        let Self { event, outstanding, callback } = self;
        let outcome = Operation::Wait.run(|| {
            event.wait()?;
            outstanding.check()?;
            outstanding.preview()
        });
        // The process may end as soon as a wait returns, so the event is released before the
        // callback.
        drop(event);
        let payload = panic::catch_unwind(AssertUnwindSafe(|| callback(outcome))).err()?;
        Some(failure(&*payload))
    }
}

fn failure(payload: &(dyn Any + Send)) -> Error {
    let formatted = payload.downcast_ref::<String>().map(String::as_str);
    let message = formatted.or(payload.downcast_ref::<&str>().copied()).unwrap_or("no message");
    Error::new(ErrorKind::Callback, format_args!("a callback panicked: {message}"))
}
