//! Host functions that run when a queue reaches them.
//!
//! Each queue has a thread for them. A driver's own callbacks may not call the driver, which safe
//! code could not promise: dropping a buffer is enough.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Condvar, Mutex, mpsc};
use std::thread;

use super::QueueCore;
use crate::driver::Event;
use crate::error::Doing;
use crate::memory::timeline::Timeline;
use crate::{Error, ErrorKind, EventOptions, Operation, Result, lock};

type Job = (Box<dyn Event>, Box<dyn FnOnce(Result<()>) + Send>);

thread_local! {
    static IN_CALLBACK: Cell<bool> = const { Cell::new(false) };
}

pub struct Callbacks {
    jobs: mpsc::Sender<Job>,
    progress: Arc<(Mutex<Progress>, Condvar)>,
}

#[derive(Default)]
struct Progress {
    given: u64,
    done: u64,
    failure: Option<Error>,
}

impl QueueCore {
    pub fn on_done(&self, callback: impl FnOnce(Result<()>) + Send + 'static) -> Result<()> {
        Operation::Event.run(|| {
            let event =
                self.stream().record_event(EventOptions::new().blocking(true).timing(false))?;
            let callbacks = match self.callbacks.get() {
                Some(callbacks) => callbacks,
                None => {
                    let started = Callbacks::start(self.timeline().clone())?;
                    self.callbacks.get_or_init(|| started)
                }
            };
            let mut progress = lock(&callbacks.progress.0);
            progress.given += 1;
            let sent = callbacks.jobs.send((event, Box::new(callback)));
            sent.expect("the thread ends only after its queue");
            Ok(())
        })
    }
}

impl Callbacks {
    fn start(timeline: Arc<Timeline>) -> Result<Self> {
        let (jobs, received) = mpsc::channel::<Job>();
        let callbacks = Self { jobs, progress: Arc::default() };
        let progress = callbacks.progress.clone();
        let serve = move || {
            IN_CALLBACK.set(true);
            for (event, callback) in received {
                let outcome = event.wait().and_then(|()| timeline.check()).doing(Operation::Wait);
                // The process may end as soon as a wait returns, so the driver is called before.
                drop(event);
                let ended = panic::catch_unwind(AssertUnwindSafe(|| callback(outcome)));
                let mut state = lock(&progress.0);
                state.done += 1;
                state.failure = state.failure.take().or(ended.err().map(|it| failure(&*it)));
                progress.1.notify_all();
            }
        };
        // OpenCL drivers compile on the caller's stack, so it gets as much as a main thread has.
        let thread = thread::Builder::new().name("dx callbacks".into()).stack_size(8 << 20);
        thread.spawn(serve).map(|_| callbacks).map_err(|error| {
            Error::new(ErrorKind::OutOfMemory, error).during("cannot start a thread for callbacks")
        })
    }

    pub fn wait(&self) {
        // It could be waiting for itself, or for one that waits for it.
        if IN_CALLBACK.get() {
            return;
        }
        let ((progress, changed), given) = (&*self.progress, lock(&self.progress.0).given);
        let is_behind = |progress: &mut Progress| progress.done < given;
        // A callback's launch on the CPU backend needs rayon's workers, and all may be here.
        #[cfg(dx_cpu)]
        while is_behind(&mut lock(progress))
            && let Some(found) = rayon::yield_now()
        {
            if found == rayon::Yield::Idle {
                let moment = std::time::Duration::from_millis(1);
                drop(changed.wait_timeout_while(lock(progress), moment, is_behind));
            }
        }
        drop(changed.wait_while(lock(progress), is_behind));
    }

    pub fn report(&self) -> Result<()> {
        lock(&self.progress.0).failure.take().map_or(Ok(()), Err)
    }
}

fn failure(payload: &(dyn std::any::Any + Send)) -> Error {
    let formatted = payload.downcast_ref::<String>().map(String::as_str);
    let message = formatted.or(payload.downcast_ref::<&str>().copied()).unwrap_or("no message");
    Error::new(ErrorKind::Callback, format_args!("a callback panicked: {message}"))
}
