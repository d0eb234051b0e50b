//! Reporting the panics and printed lines that are pending when the process exits.
//!
//! The report needs the drivers, so it must run before their own exit handlers. Those run in the
//! reverse order of their registration, and a driver may register more at any time: PoCL does while
//! it compiles a kernel that is already queued. But `exit` runs the destructors of its thread's
//! thread-locals before any handler, so one of those can put the report first. A thread that has
//! never used dx has no such destructor, and gets the handlers from [`ExitOrder`].

use std::mem::ManuallyDrop;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};
use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;
use std::{process, thread};

use super::{QueueCore, THREAD_STACK_BYTES};
use crate::lock;
use crate::support::{WeakList, console};

/// How long an exit waits. A kernel may never end, and its program must still be able to.
const TIME_LIMIT: Duration = Duration::from_secs(10);
/// A handler is never freed, so only this many threads other than the main one install their own.
const MAX_THREAD_HANDLERS: u64 = 1024;

static QUEUES: WeakList<QueueCore> = WeakList::new();
/// The process that made the queues. A forked child has none of the drivers' threads.
static PROCESS: AtomicU32 = AtomicU32::new(0);
static HAS_GIVEN_UP: AtomicBool = AtomicBool::new(false);

/// It is dropped when its thread ends, which may or may not be the end of the process.
struct ThreadEnd;

impl Drop for ThreadEnd {
    fn drop(&mut self) {
        static ENDED_THREADS: AtomicU64 = AtomicU64::new(0);
        if is_main_thread() || ENDED_THREADS.fetch_add(1, Relaxed) < MAX_THREAD_HANDLERS {
            install_handler();
        }
    }
}

thread_local! {
    static THREAD_END: ThreadEnd = const { ThreadEnd };
}

/// Has the queue reported on at exit, if it still exists then.
pub fn register(queue: &Arc<QueueCore>) {
    PROCESS.store(process::id(), Relaxed);
    QUEUES.push(queue);
    watch_thread();
}

#[inline]
fn watch_thread() {
    // A thread that is already ending has only the handlers that exist.
    let _ = THREAD_END.try_with(|_| ());
}

/// Installs the handler twice for a device: at its first launch, by when the driver has loaded its
/// compiler, and at the first wait after that, by when the compiler has run.
#[derive(Default)]
pub struct ExitOrder {
    has_launched: AtomicBool,
    has_finished: AtomicBool,
}

impl ExitOrder {
    #[inline]
    pub fn note_launch(&self) {
        watch_thread();
        if !self.has_launched.load(Relaxed) {
            self.has_launched.store(true, Relaxed);
            install_handler();
        }
    }

    #[inline]
    pub fn note_finish(&self) {
        if !self.has_finished.load(Relaxed) && self.has_launched.load(Relaxed) {
            self.has_finished.store(true, Relaxed);
            install_handler();
        }
    }
}

/// Puts the report ahead of the exit handlers that exist now. Running it again finds nothing to do.
#[cold]
fn install_handler() {
    cfg_select! {
        all(target_os = "linux", target_env = "gnu") => {
            use libc::{c_int, c_void};
            // Unlike `on_exit`, this forgets the handler when a shared library that holds dx is
            // unloaded. Unlike `atexit`, it has glibc pass the exit status.
            unsafe extern "C" {
                static __dso_handle: u8;
                fn __cxa_atexit(
                    handler: extern "C" fn(*mut c_void, c_int),
                    data: *mut c_void,
                    library: *const u8,
                ) -> c_int;
            }
            extern "C" fn handler(_: *mut c_void, status: c_int) {
                report();
                if HAS_GIVEN_UP.load(Relaxed) && is_part_of_the_program() {
                    end_soon(status);
                }
            }
            // SAFETY: the handler does not unwind. If there is no room for it, the program only
            // goes without the report.
            unsafe { __cxa_atexit(handler, std::ptr::null_mut(), &raw const __dso_handle) };
        }
        target_arch = "nvptx64" => {}
        _ => {
            // SAFETY: the handler takes no arguments and does not unwind.
            unsafe { libc::atexit(report) };
        }
    }
}

/// Whether dx is linked into the executable. A shared library's handlers also run when it is
/// unloaded, which must not end the process.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn is_part_of_the_program() -> bool {
    let base_of = |address: *const libc::c_void| {
        // SAFETY: the struct holds only pointers, and `dladdr` takes any address.
        unsafe {
            let mut info: libc::Dl_info = std::mem::zeroed();
            libc::dladdr(address, &mut info);
            info.dli_fbase
        }
    };
    // SAFETY: the call only reads the process's auxiliary vector.
    let entry = unsafe { libc::getauxval(libc::AT_ENTRY) };
    base_of(entry as *const _) == base_of(report as *const _)
}

/// Ends the process if its other exit handlers take long. That of Intel's CPU runtime waits for the
/// kernel that the report has given up on.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn end_soon(status: libc::c_int) {
    let end = move || {
        thread::sleep(TIME_LIMIT);
        // SAFETY: a null stream stands for all of C's, and the process is ending anyway.
        unsafe {
            libc::fflush(std::ptr::null_mut());
            libc::_exit(status)
        }
    };
    drop(thread::Builder::new().name("dx exit".into()).spawn(end));
}

fn is_main_thread() -> bool {
    cfg_select! {
        target_os = "linux" => {
            // SAFETY: the call takes no arguments and cannot fail.
            let thread = unsafe { libc::syscall(libc::SYS_gettid) };
            thread == process::id() as libc::c_long
        }
        _ => false,
    }
}

/// Counts the threads of [`report`] that are still draining a queue.
#[derive(Default)]
struct Drains {
    running: Mutex<usize>,
    ended: Condvar,
}

/// Drains each queue on a thread of its own, so that neither a kernel that never ends nor a lock
/// that is never released holds up the other queues, or the exit.
extern "C" fn report() {
    if PROCESS.load(Relaxed) != process::id() || HAS_GIVEN_UP.load(Relaxed) {
        return;
    }
    console::bypass_locks();
    let drains = Arc::new(Drains::default());
    let mut is_complete = true;
    // If its owner drops a queue meanwhile, dropping this last handle would wait for its callbacks.
    let queues = QUEUES.live().into_iter().map(ManuallyDrop::new);
    for queue in queues.filter(|queue| !queue.timeline.has_reported_all()) {
        let (shared, mut count) = (drains.clone(), lock(&drains.running));
        let drain = move || {
            console::bypass_locks();
            queue.drain_at_exit();
            *lock(&shared.running) -= 1;
            shared.ended.notify_all();
        };
        let builder = thread::Builder::new().name("dx exit".into()).stack_size(THREAD_STACK_BYTES);
        match builder.spawn(drain) {
            Ok(_) => *count += 1,
            Err(_) => is_complete = false,
        }
    }
    drop(drains.ended.wait_timeout_while(lock(&drains.running), TIME_LIMIT, |count| *count != 0));
    if !is_complete || *lock(&drains.running) != 0 {
        HAS_GIVEN_UP.store(true, Relaxed);
        console::note(format_args!(
            "the process is exiting before a queue's kernels have ended, so their panics and \
             printed lines are lost; call `Queue::wait` first"
        ));
    }
}
