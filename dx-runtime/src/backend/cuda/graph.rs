//! A recording as a CUDA graph: a chain of nodes, one for each command.
//!
//! The nodes are added one by one. Capturing a stream would be shorter, but a wait for the whole
//! context on any other thread invalidates a capture.

use std::ptr;
use std::sync::Arc;

use cust::sys::CUmemorytype::CU_MEMORYTYPE_DEVICE;
use cust::sys::{CUDA_MEMCPY3D, CUDA_MEMSET_NODE_PARAMS, CUgraph, CUgraphExec_st, CUgraphNode};

use super::api::{self, Handle};
use super::context::Context;
use super::memory::at;
use super::program::CudaProgram;
use super::stream::CudaStream;
use crate::Result;
use crate::backend::{fill_width, own};
use crate::driver::{Command, Graph, ParameterBuffer, Span, Stream};

pub struct CudaGraph {
    raw: Handle<CUgraphExec_st>,
    prints: bool,
    context: Arc<Context>,
}

impl CudaGraph {
    pub fn new(stream: &CudaStream, commands: &[Command<'_>]) -> Result<Self> {
        let context = &stream.context;
        // SAFETY: it only writes the handle.
        let graph = context.made(|graph| unsafe { api::cuGraphCreate(graph, 0) })?.0;
        let last = commands
            .iter()
            .try_fold(None, |last, command| add(stream, graph, last, command).map(Some));
        // SAFETY: the graph is live, and nothing needs it once it has been instantiated.
        let raw = unsafe {
            let raw = last
                .and_then(|_| context.made(|raw| api::cuGraphInstantiateWithFlags(raw, graph, 0)));
            context.call(|| api::cuGraphDestroy(graph)).ignore();
            raw?
        };
        let prints = commands.iter().any(|command| match *command {
            Command::Launch { program, .. } => own::<CudaProgram>(program).prints,
            _ => false,
        });
        Ok(Self { raw, prints, context: context.clone() })
    }
}

/// Adds a node for the command, which runs after the node `last`.
fn add(
    stream: &CudaStream,
    graph: CUgraph,
    last: Option<CUgraphNode>,
    command: &Command<'_>,
) -> Result<CUgraphNode> {
    let (context, mut node) = (&stream.context, ptr::null_mut());
    let (after, count) = last.as_ref().map_or((ptr::null(), 0), |last| (ptr::from_ref(last), 1));
    match *command {
        Command::Launch { program, shape, words } => {
            let (program, mut words) = (own::<CudaProgram>(program), words.to_vec());
            // SAFETY: a command's words are a whole parameter buffer.
            let mut parameters = unsafe { ParameterBuffer::new(&mut words) };
            drop(stream.complete(parameters.header(), program.prints)?);
            program.describe(shape, parameters.words(), |launch| {
                // SAFETY: the graph and its last node are live, and the driver copies the rest.
                let add =
                    || unsafe { api::cuGraphAddKernelNode(&mut node, graph, after, count, launch) };
                context.call(add).check()
            })?;
        }
        Command::Copy { from, to, bytes } => {
            let copy = linear_copy(from, to, bytes);
            // SAFETY: the graph and its last node are live, and the driver copies the rest.
            let add = || unsafe {
                api::cuGraphAddMemcpyNode(&mut node, graph, after, count, &copy, context.raw.0)
            };
            context.call(add).check()?;
        }
        Command::Fill { to, word, bytes } => {
            let width = fill_width(to, bytes, 4);
            let fill = CUDA_MEMSET_NODE_PARAMS {
                dst: at(to),
                pitch: 0,
                value: word >> (32 - 8 * width),
                elementSize: width as u32,
                width: bytes / width,
                height: 1,
            };
            // SAFETY: the graph and its last node are live, and the driver copies the rest.
            let add = || unsafe {
                api::cuGraphAddMemsetNode(&mut node, graph, after, count, &fill, context.raw.0)
            };
            context.call(add).check()?;
        }
    }
    Ok(node)
}

fn linear_copy(from: Span<'_>, to: Span<'_>, bytes: usize) -> CUDA_MEMCPY3D {
    CUDA_MEMCPY3D {
        srcXInBytes: 0,
        srcY: 0,
        srcZ: 0,
        srcLOD: 0,
        srcMemoryType: CU_MEMORYTYPE_DEVICE,
        srcHost: ptr::null(),
        srcDevice: at(from),
        srcArray: ptr::null_mut(),
        reserved0: ptr::null_mut(),
        srcPitch: 0,
        srcHeight: 0,
        dstXInBytes: 0,
        dstY: 0,
        dstZ: 0,
        dstLOD: 0,
        dstMemoryType: CU_MEMORYTYPE_DEVICE,
        dstHost: ptr::null_mut(),
        dstDevice: at(to),
        dstArray: ptr::null_mut(),
        reserved1: ptr::null_mut(),
        dstPitch: 0,
        dstHeight: 0,
        WidthInBytes: bytes,
        Height: 1,
        Depth: 1,
    }
}

impl Graph for CudaGraph {
    unsafe fn launch(&self, stream: &dyn Stream) -> Result<()> {
        let stream = own::<CudaStream>(stream);
        let _log = if self.prints { Some(stream.open_log()?) } else { None };
        // SAFETY: passed on from the caller.
        self.context.call(|| unsafe { api::cuGraphLaunch(self.raw.0, stream.raw.0) }).check()
    }
}

impl Drop for CudaGraph {
    fn drop(&mut self) {
        // SAFETY: the driver keeps a destroyed graph until its runs have ended.
        self.context.call(|| unsafe { api::cuGraphExecDestroy(self.raw.0) }).ignore();
    }
}
