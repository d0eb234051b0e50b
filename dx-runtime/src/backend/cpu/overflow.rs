//! Turning a kernel's stack overflow into an error.
//!
//! A thread cannot unwind from a fault, and abandoning its frames would skip their destructors. So
//! a signal handler opens [the stack's reserve](super::stack), notes the overflow and lets the
//! thread go on. A thread that exhausts the reserve too ends the process with a message, as in any
//! Rust program. Every other fault goes to the handler that was there before.

use std::cell::Cell;
use std::ptr;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::stack::Guard;
use crate::{Error, ErrorKind};

const CAUSE_AND_FIX: &str = "` overflowed its stack. A kernel's thread may use 500 KiB; move its \
    large local arrays into buffers, end its recursion, or build it with `opt-level = 1` or more";

/// Watches the stacks of one executor.
#[cfg_attr(not(unix), allow(dead_code, reason = "only the signal handler reads the guards"))]
pub struct Detector {
    kernel: &'static str,
    executor: Guard,
    coroutines: Cell<*const [Guard]>,
    /// It is atomic because the signal handler sets it.
    has_overflowed: AtomicBool,
}

thread_local! {
    /// The detector of the executor that this OS thread is running.
    static CURRENT: Cell<*const Detector> = const { Cell::new(ptr::null()) };
}

impl Detector {
    #[inline]
    pub fn new(kernel: &'static str, executor: Guard) -> Self {
        let coroutines = Cell::new(ptr::from_ref(&[][..]));
        Self { kernel, executor, coroutines, has_overflowed: AtomicBool::new(false) }
    }

    /// Runs `body` while this detector is given the OS thread's faults. `body` must not unwind.
    #[inline]
    pub fn watch<T>(&self, body: impl FnOnce() -> T) -> T {
        #[cfg(unix)]
        signal::prepare_thread();
        let outer = CURRENT.replace(self);
        let result = body();
        CURRENT.set(outer);
        result
    }

    /// Watches these stacks from now on, in place of those of the last call.
    ///
    /// # Safety
    ///
    /// The guards and their stacks must live until the next call, or until `watch` returns.
    pub unsafe fn watch_coroutines(&self, guards: &[Guard]) {
        self.coroutines.set(guards);
    }

    #[inline]
    pub fn has_overflowed(&self) -> bool {
        self.has_overflowed.load(Relaxed)
    }

    #[cold]
    pub fn error(&self) -> Error {
        let message = format_args!("a thread of kernel `{}{CAUSE_AND_FIX}", self.kernel);
        Error::new(ErrorKind::OutOfMemory, message).in_kernel(self.kernel)
    }
}

#[cfg(unix)]
mod signal {
    use std::ffi::{c_int, c_void};
    use std::sync::atomic::Ordering::Relaxed;
    use std::sync::{Once, OnceLock};
    use std::{mem, process, ptr};

    use super::{CAUSE_AND_FIX, CURRENT, Detector};

    /// macOS reports an access to a guard page as `SIGBUS`.
    const SIGNALS: [c_int; 2] = [libc::SIGSEGV, libc::SIGBUS];
    const SIGNAL_STACK_BYTES: usize = 64 << 10;

    /// For each of `SIGNALS`, the action that dx replaced.
    static PREVIOUS: OnceLock<[libc::sigaction; 2]> = OnceLock::new();

    /// The stack for signal handlers that dx has given an OS thread which had none. Rust's own
    /// threads have one, unless the program's `main` is in another language.
    struct SignalStack(Option<Box<[u8]>>);

    thread_local! {
        static SIGNAL_STACK: SignalStack = {
            install_handler();
            SignalStack::new()
        };
    }

    #[inline]
    pub fn prepare_thread() {
        // A thread that is ending goes without.
        _ = SIGNAL_STACK.try_with(|_| {});
    }

    impl SignalStack {
        fn new() -> Self {
            // SAFETY: zeros are a valid `stack_t`. The memory lives until `drop` disables it.
            unsafe {
                let mut stack: libc::stack_t = mem::zeroed();
                libc::sigaltstack(ptr::null(), &mut stack);
                if stack.ss_flags & libc::SS_DISABLE == 0 {
                    return Self(None);
                }
                let mut own = Self(None);
                let memory = own.0.insert(vec![0; SIGNAL_STACK_BYTES].into());
                stack.ss_sp = memory.as_mut_ptr().cast();
                (stack.ss_size, stack.ss_flags) = (SIGNAL_STACK_BYTES, 0);
                libc::sigaltstack(&stack, ptr::null_mut());
                own
            }
        }
    }

    impl Drop for SignalStack {
        fn drop(&mut self) {
            if self.0.is_none() {
                return;
            }
            // SAFETY: zeros are a valid `stack_t`, and no handler is running on this thread.
            unsafe {
                let mut stack: libc::stack_t = mem::zeroed();
                // macOS checks the size even of a stack that is disabled.
                (stack.ss_size, stack.ss_flags) = (SIGNAL_STACK_BYTES, libc::SS_DISABLE);
                libc::sigaltstack(&stack, ptr::null_mut());
            }
        }
    }

    fn install_handler() {
        static INSTALLED: Once = Once::new();
        // SAFETY: zeros are a valid `sigaction`, and `on_fault` has the type that `SA_SIGINFO`
        // needs.
        INSTALLED.call_once(|| unsafe {
            PREVIOUS.get_or_init(|| {
                SIGNALS.map(|signal| {
                    let mut previous = mem::zeroed();
                    libc::sigaction(signal, ptr::null(), &mut previous);
                    previous
                })
            });
            let mut action: libc::sigaction = mem::zeroed();
            action.sa_sigaction = on_fault as *const () as libc::sighandler_t;
            action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
            for signal in SIGNALS {
                libc::sigaction(signal, &action, ptr::null_mut());
            }
        });
    }

    /// It makes only system calls, so it may interrupt any code.
    unsafe extern "C" fn on_fault(signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
        // SAFETY: the system gives a valid `info`, and a detector is current only while it lives.
        let (address, detector) = unsafe { ((*info).si_addr().addr(), CURRENT.get().as_ref()) };
        if !detector.is_some_and(|detector| recover(detector, address)) {
            // SAFETY: these are the arguments of a handler.
            unsafe { forward(signal, info, context) }
        }
    }

    /// Whether the fault was an overflow of one of the detector's stacks, which can now go on.
    fn recover(detector: &Detector, address: usize) -> bool {
        // SAFETY: `watch_coroutines` requires the guards to be alive.
        let coroutines = unsafe { &*detector.coroutines.get() };
        let mut guards = coroutines.iter().chain([&detector.executor]);
        let Some(guard) = guards.find(|guard| guard.all.contains(&address)) else { return false };
        let start = ptr::without_provenance_mut(guard.reserve.start);
        let access = libc::PROT_READ | libc::PROT_WRITE;
        // SAFETY: the reserve is a part of the stack's own mapping.
        let open = || unsafe { libc::mprotect(start, guard.reserve.len(), access) } == 0;
        if guard.reserve.contains(&address) && open() {
            detector.has_overflowed.store(true, Relaxed);
            return true;
        }
        for text in ["dx: a thread of kernel `", detector.kernel, CAUSE_AND_FIX, "\n"] {
            // SAFETY: the text has that length.
            unsafe { libc::write(libc::STDERR_FILENO, text.as_ptr().cast(), text.len()) };
        }
        process::abort()
    }

    /// Does what the program would have done without dx's handler.
    ///
    /// # Safety
    ///
    /// The arguments must be those that the system gave a handler.
    unsafe fn forward(signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
        type Plain = unsafe extern "C" fn(c_int);
        type WithInfo = unsafe extern "C" fn(c_int, *mut libc::siginfo_t, *mut c_void);
        let Some([segv, bus]) = PREVIOUS.get() else { process::abort() };
        let previous = if signal == libc::SIGSEGV { segv } else { bus };
        // SAFETY: the action came from the system, and its flags say which type its handler has.
        unsafe {
            match previous.sa_sigaction {
                libc::SIG_DFL | libc::SIG_IGN => {
                    // The signal is blocked, so it arrives when this handler returns.
                    libc::sigaction(signal, previous, ptr::null_mut());
                    libc::raise(signal);
                }
                handler if previous.sa_flags & libc::SA_SIGINFO != 0 => {
                    mem::transmute::<usize, WithInfo>(handler)(signal, info, context);
                }
                handler => mem::transmute::<usize, Plain>(handler)(signal),
            }
        }
    }
}
