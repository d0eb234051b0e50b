//! Where a primitive's launches go: to a queue, or into a recording.

use core::fmt;

use dx_runtime::{
    Args, AsElements, AsElementsMut, Error, ErrorKind, IntoKernel, Launch, Pod, Queue, Recording,
    Result, View, ViewMut,
};

use super::{Plan, Workspace};

/// [`Direct`] or [`Recorded`]. A function that takes `&mut Primitives<impl Destination>` can both
/// run its primitives and record them. The trait is sealed.
pub trait Destination: Sealed {}

pub trait Sealed {
    #[doc(hidden)]
    fn __parts(&mut self) -> Result<(Target<'_>, &mut Workspace)>;
}

/// The destination of [`Primitives::new`](super::Primitives::new): each call queues its work.
pub struct Direct {
    pub(super) queue: Queue,
    pub(super) plan: Plan,
    pub(super) workspace: Workspace,
    /// The scratch memory of recorded calls. A replay borrows nothing, so another thread could run
    /// one between two launches of a direct call and overwrite `workspace`. Replays can share this
    /// memory with one another, because each run is queued as a whole.
    pub(super) recorded_workspace: Workspace,
}

/// The destination of [`Primitives::record`](super::Primitives::record): each call adds its work to
/// a recording.
pub struct Recorded<'a> {
    pub(super) direct: &'a mut Direct,
    pub(super) recording: &'a mut Recording,
}

impl Destination for Direct {}

impl Sealed for Direct {
    fn __parts(&mut self) -> Result<(Target<'_>, &mut Workspace)> {
        Ok((Target { queue: &self.queue, plan: self.plan, recording: None }, &mut self.workspace))
    }
}

impl Destination for Recorded<'_> {}

impl Sealed for Recorded<'_> {
    fn __parts(&mut self) -> Result<(Target<'_>, &mut Workspace)> {
        let (own, other) = (self.direct.queue.device(), self.recording.queue().device());
        if own != other {
            let why = format_args!(
                "the primitives are for {own}, and the recording is for another device, {other}; \
                 make both from one queue"
            );
            return Err(Error::new(ErrorKind::WrongDevice, why));
        }
        let Direct { queue, plan, recorded_workspace, .. } = &mut *self.direct;
        Ok((Target { queue, plan: *plan, recording: Some(self.recording) }, recorded_workspace))
    }
}

impl fmt::Debug for Direct {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.queue.fmt(f)
    }
}

impl fmt::Debug for Recorded<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.recording.fmt(f)
    }
}

/// Where a primitive's launches go: `recording` if there is one, and otherwise `queue`. The
/// [`Workspace`] is not a field, so that both can be borrowed at once.
pub struct Target<'a> {
    pub(super) queue: &'a Queue,
    pub(super) plan: Plan,
    recording: Option<&'a mut Recording>,
}

impl Target<'_> {
    pub(super) fn launch<P>(
        &mut self,
        launch: Launch,
        kernel: impl IntoKernel<P>,
        arguments: impl Args<P>,
    ) -> Result<()> {
        match &mut self.recording {
            Some(recording) => recording.launch(launch, kernel, arguments),
            None => self.queue.launch(launch, kernel, arguments),
        }
    }

    /// # Safety
    ///
    /// The launch must meet the kernel's conditions.
    #[cfg(feature = "half")]
    pub(super) unsafe fn launch_unsafe<P>(
        &mut self,
        launch: Launch,
        kernel: impl dx_std::IntoUnsafeKernel<P>,
        arguments: impl Args<P>,
    ) -> Result<()> {
        // SAFETY: passed on from the caller.
        unsafe {
            match &mut self.recording {
                Some(recording) => recording.launch_unsafe(launch, kernel, arguments),
                None => self.queue.launch_unsafe(launch, kernel, arguments),
            }
        }
    }

    pub(super) fn copy<T: Pod>(
        &mut self,
        from: impl AsElements<T>,
        to: impl AsElementsMut<T>,
    ) -> Result<()> {
        match &mut self.recording {
            Some(recording) => recording.copy(from, to),
            None => self.queue.copy(from, to),
        }
    }

    pub(super) fn is_recording(&self) -> bool {
        self.recording.is_some()
    }

    /// Autotuning: times `run` with each of `candidates`, and returns the fastest. The caller must
    /// still run the work with that choice.
    pub(super) fn tune<C: Copy + fmt::Debug>(
        &self,
        name: &str,
        sizes: &[usize],
        candidates: &[C],
        run: &mut dyn FnMut(&mut Target<'_>, C) -> Result<()>,
    ) -> Result<C> {
        let tuned = self.queue.tune(name, sizes, candidates, |recording, &candidate| {
            run(&mut Target { recording: Some(recording), ..*self }, candidate)
        });
        Ok(tuned?.choice)
    }

    /// Refuses an argument of another device. A launch does that too, so only an argument that is
    /// first used after an output has been written needs it.
    pub(super) fn check_device<T: Pod>(&self, argument: View<'_, T>) -> Result<()> {
        self.queue.raw_memory(argument).map(drop)
    }

    /// Waits for a result that has one element.
    pub(super) fn download_one<T: Pod>(&self, result: &ViewMut<'_, T>) -> Result<T> {
        Ok(self.queue.download(result)?[0])
    }
}
