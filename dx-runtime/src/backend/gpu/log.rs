//! The device memory that a stream's kernels print to. It is made when the first one needs it.

use std::sync::{Mutex, MutexGuard};

use dx_abi::{LOG_WORDS, LogHead};

use crate::backend::print::Log;
use crate::driver::{Memory, Span, Stream};
use crate::{Result, lock};

const HEAD: usize = size_of::<LogHead>();

pub struct DeviceLog<M>(Mutex<State<M>>);

pub type OpenLog<'a, M> = MutexGuard<'a, State<M>>;

pub struct State<M> {
    pub memory: Option<M>,
    /// Whether a kernel that prints has been launched since the last `drain`.
    written: bool,
}

impl<M: Memory> DeviceLog<M> {
    pub fn new() -> Self {
        Self(Mutex::new(State { memory: None, written: false }))
    }

    /// Gets the log ready for a launch, which must be queued before the result is dropped.
    pub fn open(
        &self,
        stream: &dyn Stream,
        allocate: impl FnOnce(usize) -> Result<M>,
    ) -> Result<OpenLog<'_, M>> {
        let mut state = lock(&self.0);
        if state.memory.is_none() {
            let memory = allocate(HEAD + 8 * LOG_WORDS)?;
            // SAFETY: the memory starts with a head.
            unsafe { stream.fill(Span { memory: &memory, offset: 0 }, 0, HEAD) }?;
            state.memory = Some(memory);
        }
        state.written = true;
        Ok(state)
    }

    /// Shows what the kernels queued so far print, and empties the log.
    pub fn drain(&self, stream: &dyn Stream) -> Result<()> {
        let mut state = lock(&self.0);
        let written = std::mem::take(&mut state.written);
        let Some(memory) = state.memory.as_ref().filter(|_| written) else { return Ok(()) };
        let (mut head, start) = (LogHead::default(), Span { memory, offset: 0 });
        // SAFETY: the calls below stay inside both sides, and the copy ends before this does.
        let read = |from, to, bytes| unsafe { stream.read(from, to, bytes) }.and(stream.finish());
        // SAFETY: the memory is a head and `LOG_WORDS` words, and any bits will do for both.
        let words = unsafe {
            read(start, (&raw mut head).cast(), HEAD)?;
            let mut words = vec![0u64; LOG_WORDS.min(head.used as usize)];
            if !words.is_empty() {
                read(Span { memory, offset: HEAD }, words.as_mut_ptr().cast(), 8 * words.len())?;
            }
            stream.fill(start, 0, HEAD)?;
            words
        };
        let [low, high] = head.dropped.map(u64::from);
        Log { words, dropped: high << 32 | low }.show();
        Ok(())
    }
}
