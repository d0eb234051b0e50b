//! The strided copy on CUDA and OpenCL.
//!
//! It is written in PTX because this crate has no GPU build of its own, which would add to every
//! user's first build. It is loaded as another compiler's PTX is.

use std::mem::offset_of;
use std::sync::{Arc, OnceLock};

use dx_std::Dim3;

use super::{AXES, Axis, MAX_WIDTH, Plan};
use crate::driver::code::{Code, Foreign, numbers};
use crate::kernel::launch::Launch;
use crate::kernel::loaded::Loaded;
use crate::kernel::splits;

/// The kernel on one device, for each width of word.
#[derive(Default)]
pub struct StridedKernels([OnceLock<Arc<Loaded>>; MAX_WIDTH.ilog2() as usize + 1]);

impl StridedKernels {
    pub fn for_width(&self, width: usize) -> &Loaded {
        self.0[width.ilog2() as usize].get_or_init(|| {
            let module = Foreign::new(&text(width)).expect("the text is valid PTX");
            let code = Code::foreign(&module, 0);
            let number = numbers::of_name(&code.name);
            Loaded::new(code, number)
        })
    }
}

/// A launch for the kernel's grid-stride loops. Its blocks have one of three shapes, since some
/// OpenCL drivers compile a kernel again for each.
pub(super) fn launch(plan: &Plan) -> Launch {
    const THREADS: usize = 256;
    let [x, y, outer @ ..] = plan.axes.map(|axis| axis.len);
    let width = [THREADS, 32].into_iter().find(|&width| 2 * x > width).unwrap_or(4);
    splits::clamped([x, y, outer.iter().product()], Dim3::new(width, THREADS / width, 1))
}

fn text(width: usize) -> String {
    let (ty, word) = match width {
        1 => ("u8", "%half"),
        2 => ("u16", "%half"),
        4 => ("u32", "%w0"),
        8 => ("v2.u32", "{%w0, %w1}"),
        _ => ("v4.u32", "{%w0, %w1, %w2, %w3}"),
    };
    let load_axis = |axis: usize| {
        let at = |field: usize| offset_of!(Plan, axes) + axis * size_of::<Axis>() + field;
        let (len, from, to) = (offset_of!(Axis, len), offset_of!(Axis, from), offset_of!(Axis, to));
        format!(
            "    ld.param.u64 %len{axis}, [plan+{}];
    ld.param.u64 %from{axis}, [plan+{}];
    ld.param.u64 %to{axis}, [plan+{}];\n",
            at(len),
            at(from),
            at(to)
        )
    };
    let count_plane = |axis| format!("    mul.lo.u64 %planes, %planes, %len{axis};\n");
    // The last axis in use needs no division, and nearly every copy has three at most.
    let step_along = |axis| {
        format!(
            "    mov.u64 %index, %rest;
    mov.u64 %rest, 0;
    setp.lt.u64 %done, %index, %len{axis};
    @%done bra DIVIDED{axis};
    div.u64 %rest, %index, %len{axis};
    mul.lo.u64 %offset, %rest, %len{axis};
    sub.u64 %index, %index, %offset;
DIVIDED{axis}:
    mad.lo.u64 %plane_from, %index, %from{axis}, %plane_from;
    mad.lo.u64 %plane_to, %index, %to{axis}, %plane_to;
    @%done bra LOCATED;\n"
        )
    };
    let locate_thread = |(i, name): (usize, char)| {
        format!(
            "    mov.u32 %block, %ctaid.{name};
    mov.u32 %size, %ntid.{name};
    mov.u32 %thread, %tid.{name};
    cvt.u64.u32 %offset, %thread;
    mad.wide.u32 %first{i}, %block, %size, %offset;
    mov.u32 %block, %nctaid.{name};
    mul.wide.u32 %step{i}, %block, %size;\n"
        )
    };
    format!(
        include_str!("strided_copy.ptx"),
        width = width,
        ty = ty,
        word = word,
        axes = AXES,
        plan_bytes = size_of::<Plan>(),
        load_axes = String::from_iter((0..AXES).map(load_axis)),
        count_planes = String::from_iter((3..AXES).map(count_plane)),
        locate_thread = String::from_iter("xyz".chars().enumerate().map(locate_thread)),
        locate_plane = String::from_iter((2..AXES).map(step_along)),
    )
}

#[cfg(test)]
mod tests {
    use std::io::ErrorKind;
    use std::process::Command;

    /// Without a GPU, nothing else gives this text to NVIDIA's assembler.
    #[test]
    fn ptxas_assembles_every_width() {
        for width in [1, 2, 4, 8, 16] {
            let arguments = ["-arch=sm_90", "-o", "/dev/null", "--input-as-string"];
            match Command::new("ptxas").args(arguments).arg(super::text(width)).output() {
                Err(error) if error.kind() == ErrorKind::NotFound => {
                    assert!(std::env::var_os("CI").is_none(), "CI needs ptxas");
                    return eprintln!("skipped: there is no ptxas");
                }
                output => {
                    let output = output.unwrap();
                    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
                }
            }
        }
    }
}
