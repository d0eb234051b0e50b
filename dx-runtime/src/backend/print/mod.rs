//! The host's side of `dx_println!`.

mod style;
mod value;

use dx_abi::LOG_WORDS;

use crate::support::console;
use value::Words;

/// The lines that a queue's kernels have printed since its last wait.
#[derive(Default)]
pub(crate) struct Log {
    pub words: Vec<u64>,
    pub dropped: u64,
}

impl Log {
    /// Room for a line, if it fits.
    #[cfg(dx_cpu)]
    pub fn reserve(&mut self, len: usize) -> Option<&mut [u64]> {
        let start = self.words.len();
        if len > LOG_WORDS - start {
            self.dropped += 1;
            return None;
        }
        self.words.resize(start + len, 0);
        Some(&mut self.words[start..])
    }

    #[cfg(dx_cpu)]
    pub fn append(&mut self, later: &Self) {
        for line in later.lines() {
            if let Some(room) = self.reserve(line.len()) {
                room.copy_from_slice(line);
            }
        }
        self.dropped += later.dropped;
    }

    fn lines(&self) -> impl Iterator<Item = &[u64]> {
        let mut rest = &self.words[..];
        std::iter::from_fn(move || {
            let len = *rest.first().filter(|&&len| len != 0)?;
            rest.split_off(..len as usize)
        })
    }

    /// Formats the lines to standard output.
    pub fn show(self) {
        for line in self.lines() {
            // Only an unsafe kernel's stray store can damage one.
            let text = Words(&line[1..]).line();
            let text = text.as_deref().unwrap_or("dx: a printed line is damaged\n");
            console::print(format_args!("{text}"));
        }
        if self.dropped != 0 {
            let (dropped, mib) = (self.dropped, (LOG_WORDS * 8) >> 20);
            console::note(format_args!(
                "{dropped} printed lines were dropped, because a queue holds {mib} MiB of \
                 them; print less, or wait more often"
            ));
        }
    }
}
