//! Checking the report of a kernel's panic.

use std::thread;

use dx_runtime::Panic;

use super::*;

/// Asserts that the queue's next wait reports a panic and the one after does not. Returns it.
#[track_caller]
pub fn panic_of(queue: &Queue) -> Panic {
    let error = rejected(queue.wait(), ErrorKind::Panic, "panicked");
    queue.wait().expect("a panic is reported once");
    error.panic().expect("this kind of error has a report").clone()
}

/// Runs `body` on a new thread. dx reports poisoned memory once to each thread, so `body` sees
/// poison that has already been reported to the caller.
pub fn on_a_new_thread<T: Send>(body: impl FnOnce() -> T + Send) -> T {
    thread::scope(|scope| scope.spawn(body).join())
        .unwrap_or_else(|it| std::panic::resume_unwind(it))
}

/// A file of the suite, in which to look up the source location that a panic should have.
pub struct Source {
    pub path: &'static str,
    pub text: &'static str,
}

/// The [`Source`] of the calling file, whose name is the argument.
macro_rules! source {
    ($name:literal) => {
        Source { path: file!(), text: include_str!($name) }
    };
}

impl Source {
    /// Asserts that the panic is at the first occurrence of `code` in the file, comments included.
    #[track_caller]
    pub fn assert_at(&self, panic: &Panic, code: &str) {
        let mut lines = self.text.lines().enumerate();
        let found = lines.find_map(|(line, text)| {
            Some((line + 1, text.split_once(code)?.0.chars().count() + 1))
        });
        let (line, column) = found.expect("the code is in the file");
        let got = panic.location.as_ref().map(ToString::to_string);
        assert_eq!(got, Some(format!("{}:{line}:{column}", self.path)), "{panic}");
    }
}
