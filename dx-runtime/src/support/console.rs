//! Writing to standard output and standard error, also while the process exits.

use std::cell::Cell;
use std::fmt;

thread_local! {
    static BYPASSES_LOCKS: Cell<bool> = const { Cell::new(false) };
}

/// Makes this thread write straight to the file descriptors. At exit any thread may hold std's
/// locks on them for good, and std has flushed what it could.
pub fn bypass_locks() {
    BYPASSES_LOCKS.set(true);
}

/// As `print!`.
pub fn print(text: fmt::Arguments<'_>) {
    #[cfg(unix)]
    if BYPASSES_LOCKS.get() {
        return write_unlocked(std::io::stdout(), text);
    }
    print!("{text}");
}

/// Writes a line of dx's own to standard error.
pub fn note(text: fmt::Arguments<'_>) {
    #[cfg(unix)]
    if BYPASSES_LOCKS.get() {
        return write_unlocked(std::io::stderr(), format_args!("dx: {text}\n"));
    }
    eprintln!("dx: {text}");
}

#[cfg(unix)]
fn write_unlocked(stream: impl std::os::fd::AsFd, text: fmt::Arguments<'_>) {
    use std::io::Write;
    if let Ok(descriptor) = stream.as_fd().try_clone_to_owned() {
        // Nobody is left to tell if the stream is closed.
        let _ = std::fs::File::from(descriptor).write_all(text.to_string().as_bytes());
    }
}
