//! Arithmetic that came out wrong, each against its known answer.

use dx_std::prelude::*;

// rust-lang/rust#38824
#[dx_global]
fn wide(x: &[[u128; 2]], out: Split<[u128; 6]>) {
    for (i, out) in out {
        let [a, b] = x[i];
        *out = [
            a.wrapping_mul(b),
            a / b,
            a % b,
            a << (b % 128),
            a >> (b % 128),
            (a as f64).to_bits().into(),
        ];
    }
}

#[derive(Clone, Copy, Pod)]
#[repr(C)]
struct Results {
    remainder: f32,
    apart: f32,
    fused: f32,
    min: f32,
    max: f32,
    quotient: f32,
    root: f32,
    unsigned: [u64; 4],
    signed: [i64; 4],
    constants: [f32; 5],
    wide_constants: [f64; 4],
}

#[dx_global]
fn floats(x: &[[f32; 2]], out: Split<Results>) {
    for (i, out) in out {
        let [a, b] = x[i];
        *out = Results {
            remainder: a % b,
            apart: a * a - b,
            fused: math::mul_add(a, a, -b),
            min: math::min(a, b),
            max: math::max(a, b),
            quotient: a / b,
            root: math::sqrt(a),
            unsigned: [(a as u8).into(), (a as u16).into(), (a as u32).into(), a as u64],
            signed: [(a as i8).into(), (a as i16).into(), (a as i32).into(), a as i64],
            constants: [f32::NAN, f32::INFINITY, -0.0, 1e-45, f32::from_bits(0xffa0_0001)],
            wide_constants: [f64::NAN, f64::NEG_INFINITY, -0.0, 5e-324],
        };
    }
}

#[dx_host]
mod check {
    use super::*;
    use crate::harness::*;

    cases![
        wide_integers_miscompiled,
        inexact_remainder,
        casts_do_not_saturate,
        multiply_and_add_fused,
        special_constants_misprinted,
        nan_wins_min_or_max,
        division_and_root_approximated,
    ];

    fn run(queue: &Queue, x: &[[f32; 2]]) -> Check<Vec<Results>> {
        let mut out = queue.zeros(x.len())?;
        queue.launch(Launch::cover(x.len()), floats, (&queue.upload(x)?, &mut out))?;
        Ok(queue.download(&out)?)
    }

    fn wide_integers_miscompiled(queue: &Queue) -> Check {
        let x: Vec<_> = inputs::integers(128).iter().map(|&[a, b, _]| [a, b.max(1)]).collect();
        let mut out = queue.zeros(x.len())?;
        queue.launch(Launch::cover(x.len()), wide, (&queue.upload(&x)?, &mut out))?;
        let want = x.iter().map(|&[a, b]| {
            [
                a.wrapping_mul(b),
                a / b,
                a % b,
                a << (b % 128),
                a >> (b % 128),
                (a as f64).to_bits().into(),
            ]
        });
        same(&queue.download(&out)?, want);
        Ok(())
    }

    // llvm/llvm-project#147125
    fn inexact_remainder(queue: &Queue) -> Check {
        let x = [[1e10, 3.0], [1.0, 0.1], [1e30, 1e-10], [-4.0, 2.0]];
        let got: Vec<_> =
            run(queue, &x)?.iter().map(|results| results.remainder.to_bits()).collect();
        same(&got, [1.0, 0.099_999_99, 1e30 % 1e-10, -0.0].map(f32::to_bits));
        Ok(())
    }

    // Rust-GPU/rust-cuda#287
    fn casts_do_not_saturate(queue: &Queue) -> Check {
        let x =
            [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, -1.0, 300.0, 2f32.powi(31), 2f32.powi(63)];
        let (most, top) =
            ([0xff, 0xffff, 0xffff_ffff, u64::MAX], [0x7f, 0x7fff, 0x7fff_ffff, i64::MAX]);
        let want = [
            ([0; 4], [0; 4]),
            (most, top),
            ([0; 4], top.map(|top| -top - 1)),
            ([0; 4], [-1; 4]),
            ([255, 300, 300, 300], [127, 300, 300, 300]),
            ([most[0], most[1], 1 << 31, 1 << 31], [top[0], top[1], top[2], 1 << 31]),
            ([most[0], most[1], most[2], 1 << 63], top),
        ];
        let got = run(queue, &x.map(|x| [x, 1.0]))?;
        same(&Vec::from_iter(got.iter().map(|results| (results.unsigned, results.signed))), want);
        Ok(())
    }

    // NVlabs/cuda-oxide#315
    fn multiply_and_add_fused(queue: &Queue) -> Check {
        let got = run(queue, &[[1.0 + 1.0 / 4096.0, 1.0 + 1.0 / 2048.0]])?[0];
        assert_eq!((got.apart, got.fused), (0.0, 1.0 / 16_777_216.0));
        Ok(())
    }

    // NVlabs/cuda-oxide#63
    fn special_constants_misprinted(queue: &Queue) -> Check {
        let got = run(queue, &[[1.0; 2]])?[0];
        assert_eq!(
            got.constants.map(f32::to_bits),
            [f32::NAN.to_bits(), 0xff << 23, 1 << 31, 1, 0xffa0_0001]
        );
        assert_eq!(
            got.wide_constants.map(f64::to_bits),
            [f64::NAN.to_bits(), 0xfff << 52, 1 << 63, 1]
        );
        Ok(())
    }

    // NVlabs/cuda-oxide#390
    fn nan_wins_min_or_max(queue: &Queue) -> Check {
        for number in [-2.0, 1e-45, f32::INFINITY, f32::NEG_INFINITY] {
            let x = [f32::NAN, -f32::NAN, f32::from_bits(0x7f80_0001)]
                .map(|nan| [[nan, number], [number, nan]]);
            for got in run(queue, x.as_flattened())? {
                assert_eq!((got.min, got.max), (number, number));
            }
        }
        Ok(())
    }

    /// OpenCL allows division and square root an error of a few ulps, and may flush subnormals.
    fn division_and_root_approximated(queue: &Queue) -> Check {
        let mut rng = inputs::rng();
        let x: Vec<_> =
            (0..20_000).map(|_| [(); 2].map(|()| f32::from_bits(rng.u32(1..0xff << 23)))).collect();
        let got =
            Vec::from_iter(run(queue, &x)?.iter().map(|results| (results.quotient, results.root)));
        same(&got, x.iter().map(|&[a, b]| (a / b, a.sqrt())));
        Ok(())
    }
}
