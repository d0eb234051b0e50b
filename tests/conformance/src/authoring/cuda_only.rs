//! Inline PTX, which CUDA runs and the other backends refuse.

use dx_std::prelude::*;

/// The dot product of the bytes of two words, plus `c`.
#[dx_device(cuda_only)]
fn dot_bytes(a: u32, b: u32, c: u32) -> u32 {
    let sum;
    // SAFETY: it only computes.
    unsafe {
        core::arch::asm!(
            "dp4a.u32.u32 {}, {}, {}, {};",
            out(reg32) sum, in(reg32) a, in(reg32) b, in(reg32) c,
            options(pure, nomem),
        );
    }
    sum
}

#[dx_global(cuda_only, block = 32)]
fn inline_ptx(x: &[u32], out: Split<[u32; 4]>) {
    let (tile, t) = (dx_shared!([u32; 32]), dx_thread_idx_x!());
    tile[t].set(x[t]);
    dx_syncthreads!();
    let (own, other) = (x[t], tile[31 - t].get());
    let (peers, odd_or_zero, swapped): (u32, u32, u32);
    // SAFETY: they only compute, and every lane takes part.
    unsafe {
        core::arch::asm!(
            "match.any.sync.b32 {}, {}, 0xffffffff;",
            out(reg32) peers,
            in(reg32) own % 3,
        );
        core::arch::asm!(
            "{{ .reg .pred p; .reg .b32 low;",
            "and.b32 low, {x}, 1; setp.ne.u32 p, low, 0; selp.b32 {out}, {x}, 0, p; }}",
            out = out(reg32) odd_or_zero,
            x = in(reg32) other,
        );
        // The same name again, in a scope of its own and with another type.
        core::arch::asm!(
            "{{ .reg .b16 low, high; mov.b32 {{low, high}}, {x}; mov.b32 {out}, {{high, low}}; }}",
            out = out(reg32) swapped,
            x = in(reg32) own,
        );
    }
    for (_, out) in out {
        *out = [peers, odd_or_zero, swapped, dot_bytes(own, other, 5)];
    }
}

#[dx_host]
mod check {
    use super::*;
    use crate::harness::*;

    cases![runs_on_cuda_alone];

    fn runs_on_cuda_alone(queue: &Queue) -> Check {
        let x = inputs::random(32);
        let mut out = queue.upload(&[[UNTOUCHED; 4]; 32])?;
        let launched = queue.launch(Launch::new(1, 32), inline_ptx, (&queue.upload(&x)?, &mut out));
        if queue.device().backend() != Backend::Cuda {
            let error = rejected(launched, ErrorKind::Unsupported, "cuda_only");
            same(&queue.download(&out)?, [[UNTOUCHED; 4]; 32]);
            return Err(Stop::Refused(error));
        }
        launched?;
        let want = x.iter().zip(x.iter().rev()).map(|(&own, &other)| {
            let peers = (0..32).map(|lane| u32::from(x[lane] % 3 == own % 3) << lane).sum();
            let bytes = own.to_le_bytes().into_iter().zip(other.to_le_bytes());
            let dot: u32 = bytes.map(|(a, b)| u32::from(a) * u32::from(b)).sum();
            [peers, other % 2 * other, own.rotate_left(16), dot + 5]
        });
        same(&queue.download(&out)?, want);
        Ok(())
    }
}
