//! The block form, in which one work-item runs all the threads of a block. `block.cl` has its
//! loops.

use super::gang::Gang;
use super::kernel::{Kernel, STATE};
use crate::analysis::lanes::{LANES, frame_stride};
use crate::error::Result;

/// A thread's `State` and its share of a `Gang`, apart from their registers.
const FIXED_BYTES: u64 = 64;

/// The text, and the stack that it takes for each thread.
pub fn text(kernel: &Kernel<'_>) -> Result<(String, usize)> {
    let (body, function) = (&kernel.body, kernel.body.function);
    let waits = function.instructions().any(|instruction| instruction.op.is_collective());
    let gang = Gang::of(body)?;
    let (frame, (_, _, align)) = (frame_stride(function), function.frame());
    let kept = match kernel.info.block {
        _ if !waits => if gang.is_some() { LANES } else { 1 }.to_string(),
        Some(block) => block.iter().product::<usize>().to_string(),
        None => "DX_THREADS".to_owned(),
    };
    let defines = [
        ("LANES", LANES.to_string()),
        ("GANGS", u8::from(gang.is_some()).to_string()),
        ("WAITS", u8::from(waits).to_string()),
        ("KEPT", kept),
        ("FRAME_BYTES", frame.to_string()),
        ("FRAME_ALIGN", align.to_string()),
        ("BUFFER_PARAMS", kernel.buffer_params().replace("\n   ", "")),
        ("BUFFERS", kernel.buffer_args()),
    ];
    let mut text = kernel.types();
    text.extend(defines.iter().map(|(name, value)| format!("#define DX_{name} {value}\n")));

    let (mut first, mut points) = (Vec::new(), Vec::new());
    if let Some(gang) = &gang {
        text += include_str!("gang/vectors.cl");
        text += &gang.record();
        text += &kernel.signature("bool lockstep", ", Gang* restrict gang, __private uchar* frame");
        text += &gang.text;
        if waits {
            text += &gang.regroup();
        }
        (first, points) = gang.handover()?;
    } else {
        text += "typedef void Gang;\n";
    }
    text +=
        &kernel.signature("void body", &format!("{STATE}, const Gang* restrict gang, uint lane"));
    text += &body.text(&first, &points)?;
    text += include_str!("block.cl");
    text += &kernel.entry(
        "    dx_block(&ids, ids.block_dim[0], ids.block_dim[1], ids.block_dim[2],\n             \
         (__local uchar*)shared, statics, &block DX_BUFFERS);\n",
    );

    let registers = kernel.state().chain(gang.iter().flat_map(Gang::kept));
    let registers: u64 = registers.map(|reg| function.registers[reg].bytes()).sum();
    Ok((text, if waits { (frame + registers + FIXED_BYTES) as usize } else { 0 }))
}
