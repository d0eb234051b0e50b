//! Host functions that run when a queue reaches them.
//!
//! Each queue has a thread for them. A driver's own callbacks may not call the driver, which safe
//! code could not promise: dropping a buffer is enough.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Condvar, Mutex, mpsc};
use std::thread;

use super::lane::Lane;
use crate::backend::Mark;
use crate::error::Doing;
use crate::{Error, ErrorKind, EventOptions, Operation, Queue, Result, lock};

type Job = (Box<dyn Mark>, Box<dyn FnOnce(Result<()>) + Send>);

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

impl Queue {
    /// Calls a function on another thread once the work given so far is done.
    ///
    /// It gets the error that a wait would then return. A queue's callbacks run one at a time and
    /// in order, may call dx, and do not hold back later work on the device.
    ///
    /// [`wait`](Self::wait) and dropping the queue wait for them, unless a callback does it, so one
    /// must not block on a thread that does either. A panic in one is the error of the next `wait`.
    pub fn on_done(&self, callback: impl FnOnce(Result<()>) + Send + 'static) -> Result<()> {
        Operation::Event.run(|| {
            let mark = self.stream().mark(EventOptions::new().blocking(true).timing(false))?;
            let callbacks = match self.0.callbacks.get() {
                Some(callbacks) => callbacks,
                None => {
                    let started = Callbacks::start(self.lane().clone())?;
                    self.0.callbacks.get_or_init(|| started)
                }
            };
            let mut progress = lock(&callbacks.progress.0);
            progress.given += 1;
            let sent = callbacks.jobs.send((mark, Box::new(callback)));
            sent.expect("the thread ends only after its queue");
            Ok(())
        })
    }
}

impl Callbacks {
    fn start(lane: Arc<Lane>) -> Result<Self> {
        let (jobs, received) = mpsc::channel::<Job>();
        let callbacks = Self { jobs, progress: Arc::default() };
        let progress = callbacks.progress.clone();
        let serve = move || {
            IN_CALLBACK.set(true);
            for (mark, callback) in received {
                let outcome = mark.wait().and_then(|()| lane.check()).doing(Operation::Wait);
                // The process may end as soon as a wait returns, so the driver is called before.
                drop(mark);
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
