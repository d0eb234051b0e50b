//! The ways in which backends differ, as the layers above the traits need to know them.

/// What a backend can do, and what it needs from the layers above it.
///
/// Those layers branch on these fields and never on [`Backend`](crate::Backend), so a new backend
/// needs no change there. The struct has no default, so each backend must decide every field.
#[derive(Clone, Copy)]
pub struct Capabilities {
    /// Whether and how the device runs PTX.
    pub ptx: PtxSupport,
    /// A stream finishes each piece of work within the call that submits it.
    pub is_synchronous: bool,
    /// Two streams may use disjoint ranges of one buffer at once, though one of them writes.
    /// Otherwise every use counts as one of the whole buffer.
    pub concurrent_ranges: bool,
    /// Submitting work blocks once a stream is far ahead of the device. Otherwise the driver holds
    /// memory for any number of commands, and the queue must limit them.
    pub has_backpressure: bool,
    /// A stream can copy from the memory, and wait for the events, of any device of the backend.
    pub spans_devices: bool,
    /// An event can be opened by another process.
    pub inter_process_events: bool,
    /// The driver has a default stream, with which a blocking queue takes turns.
    pub has_default_stream: bool,
}

/// What a device does with PTX.
#[derive(Clone, Copy, PartialEq, Eq)]
#[allow(dead_code, reason = "each backend makes one of these, and may be turned off")]
pub enum PtxSupport {
    /// It runs the host build. So it loads no modules, and its kernels are never specialised.
    None,
    /// dx translates each kernel when it is first used, and must understand every instruction.
    Translated,
    /// The driver compiles a whole module as it is. Only such a device runs `cuda_only` kernels.
    Native,
}
