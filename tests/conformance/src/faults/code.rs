//! Ordinary code that a GPU compiler laid out, linked or merged wrongly.

use dx_std::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, Pod)]
#[repr(C)]
struct Gap(u8, u64);

// rust-lang/rust#94703
#[dx_global]
fn echo(
    a: u8,
    b: Gap,
    c: i16,
    _unit: (),
    d: bool,
    e: &[u16],
    f: [u8; 3],
    g: f64,
    out: &[DxCell<[u64; 11]>],
) {
    let [f0, f1, f2] = f.map(u64::from);
    out[0].set([
        a.into(),
        b.0.into(),
        b.1,
        c as u64,
        d.into(),
        e.len() as u64,
        e[1].into(),
        f0,
        f1,
        f2,
        g.to_bits(),
    ]);
}

// rust-lang/rust#38786. This calls `memcmp`, which no GPU library defines.
#[dx_global]
fn compare_prefixes(a: &[u8], b: &[u8], out: Split<[i8; 2]>) {
    for (i, out) in out {
        *out = [(a[..i] == b[..i]).into(), a[..i].cmp(&b[..i]) as i8];
    }
}

// rust-lang/rust#57356
#[dx_global]
fn twin_a(out: Split<u32>) {
    out.into_iter().for_each(|(_, out)| *out ^= 0xff);
}

#[dx_global]
fn twin_b(out: Split<u32>) {
    out.into_iter().for_each(|(_, out)| *out ^= 0xff);
}

mod namesake {
    use dx_std::prelude::*;

    #[dx_global]
    pub fn twin_a(out: Split<u32>) {
        out.into_iter().for_each(|(_, out)| *out ^= 0xf000);
    }
}

// These names are not ASCII, or mean something in Rust, PTX or OpenCL C.
#[dx_global]
fn größe(kernel: u32, global: Split<u32>) {
    global.into_iter().for_each(|(_, float4)| *float4 += kernel);
}

#[dx_global]
fn r#struct(out: Split<u32>) {
    out.into_iter().for_each(|(_, out)| *out *= 2);
}

/// Its size differs between the two builds, as a type's may if its crate has other features there.
type Shifting = [u32; if cfg!(target_arch = "nvptx64") { 1 } else { 2 }];

#[dx_global]
fn last_of_each(x: &[Shifting], out: Split<u32>) {
    for (i, out) in out {
        *out = x[i][x[i].len() - 1];
    }
}

#[dx_host]
mod check {
    use super::*;
    use crate::harness::*;

    cases![
        arguments_laid_out_differently,
        builds_disagree_on_a_size,
        undefined_memcmp,
        identical_kernels_merged,
        awkward_kernel_names
    ];

    fn builds_disagree_on_a_size(queue: &Queue) -> Check {
        let (x, mut out) = (queue.upload(&[[1, 2], [3, 4]])?, queue.zeros(2)?);
        let launched = queue.launch(Launch::cover(2), last_of_each, (&x, &mut out));
        if queue.device().backend() == Backend::Cpu {
            launched?;
            same(&queue.download(&out)?, [2, 4]);
        } else {
            rejected(launched, ErrorKind::Build, "differ between the host and GPU builds");
        }
        Ok(())
    }

    fn arguments_laid_out_differently(queue: &Queue) -> Check {
        let (slice, mut out) = (queue.upload(&[1u16, 0xfffe, 3])?, queue.zeros(1)?);
        let args = (
            0x81u8,
            Gap(0x82, u64::MAX - 1),
            -3i16,
            (),
            true,
            &slice,
            [4u8, 5, 0x86],
            -0.1,
            &mut out,
        );
        queue.launch(Launch::new(1, 1), echo, args)?;
        let want =
            [0x81, 0x82, u64::MAX - 1, u64::MAX - 2, 1, 3, 0xfffe, 4, 5, 0x86, (-0.1f64).to_bits()];
        same(&queue.download(&out)?, [want]);
        Ok(())
    }

    fn undefined_memcmp(queue: &Queue) -> Check {
        let (a, b) = (b"the same up to \x7f here", b"the same up to \x80 HERE");
        for (a, b) in [(a, b), (b, a)] {
            let mut out = queue.zeros(a.len() + 1)?;
            queue.launch(
                Launch::cover(out.len()),
                compare_prefixes,
                (&queue.upload(a)?, &queue.upload(b)?, &mut out),
            )?;
            same(
                &queue.download(&out)?,
                (0..=a.len()).map(|i| [(a[..i] == b[..i]).into(), a[..i].cmp(&b[..i]) as i8]),
            );
        }
        Ok(())
    }

    fn identical_kernels_merged(queue: &Queue) -> Check {
        let mut out = queue.zeros::<u32>(3)?;
        queue.launch(Launch::new(1, 1), twin_a, (out.view_mut(..2)?,))?;
        queue.launch(Launch::new(1, 1), twin_b, (out.view_mut(1..)?,))?;
        queue.launch(Launch::new(1, 1), namesake::twin_a, (&mut out,))?;
        same(&queue.download(&out)?, [0xf0ff, 0xf000, 0xf0ff]);
        Ok(())
    }

    fn awkward_kernel_names(queue: &Queue) -> Check {
        let mut out = queue.upload(&[1u32])?;
        queue.launch(Launch::new(1, 1), größe, (20, &mut out))?;
        queue.launch(Launch::new(1, 1), r#struct, (&mut out,))?;
        same(&queue.download(&out)?, [42]);
        Ok(())
    }
}
