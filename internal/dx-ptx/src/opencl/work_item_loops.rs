//! Work-item loops, in which one work-item runs all the threads of a block. `work_item_loops.cl`
//! has the loops themselves.

use super::SPILL_HEAD_BYTES;
use super::kernel::{Kernel, STATE};
use super::state;
use crate::analysis::lanes::{LANES, frame_stride};
use crate::error::Result;
use crate::ir::BlockId;
use crate::passes::opencl::vectorise::Routine;

/// A thread's `State` and its share of its SIMD group's state, apart from their registers.
const FIXED_BYTES: u64 = 64;

/// The OpenCL C of the kernel, and the bytes of stack that it takes for each thread.
pub fn text(kernel: &Kernel<'_>) -> Result<(String, usize)> {
    let (body, function) = (&kernel.body, kernel.body.function);
    let (split, simd) = (&kernel.outcome.resumable, &kernel.outcome.simd);
    let suspends = split.as_ref().is_some_and(|split| !split.suspensions.is_empty());
    let (frame, align) = (frame_stride(function), function.frame().align);
    // How many threads have a state and a stack frame at once.
    let kept = match kernel.info.block {
        _ if !suspends && simd.is_some() => LANES.to_string(),
        _ if !suspends => "1".to_owned(),
        Some(block) => block.iter().product::<usize>().to_string(),
        None => "DX_THREADS".to_owned(),
    };
    let defines = [
        ("LANES", LANES.to_string()),
        ("GANGS", u8::from(simd.is_some()).to_string()),
        ("WAITS", u8::from(suspends).to_string()),
        ("KEPT", kept),
        ("FRAME_BYTES", frame.to_string()),
        ("FRAME_ALIGN", align.to_string()),
        ("SPILL_HEAD", SPILL_HEAD_BYTES.to_string()),
        ("BUFFER_PARAMS", kernel.buffer_params().replace("\n   ", "")),
        ("BUFFERS", kernel.buffer_args()),
    ];
    let mut text = kernel.types();
    text.extend(defines.iter().map(|(name, value)| format!("#define DX_{name} {value}\n")));

    let routine =
        |routine: Routine| function.blocks[BlockId::ENTRY].end.targets()[routine as usize];
    let mut thread = BlockId::ENTRY;
    if let Some(simd) = simd {
        text += include_str!("vectors.cl");
        text += &state::of_group(body, simd);
        text += &kernel.signature("void lockstep", ", Gang* restrict gang, __private uchar* frame");
        text += &body.text(routine(Routine::Lockstep))?;
        if suspends {
            text += "\nDX_INLINE void rejoin(const Ids* ids, const State* state, \
                     Gang* restrict gang)\n";
            text += &body.text(routine(Routine::Rejoin))?;
        }
        thread = routine(Routine::Thread);
    } else {
        text += "typedef void Gang;\n";
    }
    text += &kernel.signature("void body", &format!("{STATE}, const Gang* restrict gang"));
    text += &body.text(thread)?;
    text += include_str!("work_item_loops.cl");
    text += &kernel.entry(
        "    dx_block(&ids, ids.block_dim[0], ids.block_dim[1], ids.block_dim[2],\n             \
         (__local uchar*)shared, statics, &block DX_BUFFERS DX_SPILL_ARG);\n",
    );

    let registers =
        split.iter().flat_map(|it| &it.state).chain(simd.iter().flat_map(|it| &it.state));
    let registers: u64 = registers.map(|&reg| function.registers[reg].bytes()).sum();
    Ok((text, if suspends { (frame + registers + FIXED_BYTES) as usize } else { 0 }))
}
