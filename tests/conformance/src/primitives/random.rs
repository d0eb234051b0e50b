//! Philox, against the known answers that Random123 publishes and against formulas.

use dx_kernels::Philox;
use dx_std::prelude::*;

#[dx_global]
fn blocks(inputs: &[[u32; 6]], out: Split<[u32; 4]>) {
    for (i, out) in out {
        let [a, b, c, d, low, high] = inputs[i];
        *out = Philox::block([a, b, c, d], [low, high]);
    }
}

/// Each thread goes on from where its generator stopped in the last launch.
#[dx_global]
fn draw_three(generators: Split<Philox>, out: Split<[u32; 3]>) {
    for ((_, random), (_, out)) in generators.into_iter().zip(out) {
        *out = [random.uniform(), random.uniform(), random.uniform()];
    }
}

#[dx_host]
mod check {
    use dx_kernels::Uniform;

    use super::*;
    use crate::harness::*;
    use crate::primitives::setup::*;

    cases![known_answers, generators_last_between_launches, uniform_fills, uniform_doubles];
    cases![normal_singles, normal_doubles];

    const SEED: u64 = 0x299f_31d0_a409_3822;
    const STREAM: u64 = 0x0370_7344_1319_8a2e;

    /// The rounds as the paper gives them.
    fn philox(mut x: [u32; 4], key: [u32; 2]) -> [u32; 4] {
        for round in 0..10 {
            let (p, q) = (0xd251_1f53 * u64::from(x[0]), 0xcd9e_8d57 * u64::from(x[2]));
            let k0 = key[0].wrapping_add(0x9e37_79b9u32.wrapping_mul(round));
            let k1 = key[1].wrapping_add(0xbb67_ae85u32.wrapping_mul(round));
            x = [(q >> 32) as u32 ^ x[1] ^ k0, q as u32, (p >> 32) as u32 ^ x[3] ^ k1, p as u32];
        }
        x
    }

    /// The words of a stream of `SEED`, from position `start` on.
    fn words(stream: u64, start: u64) -> impl Iterator<Item = u32> {
        (start..).map(move |position| {
            let block = position / 4;
            let counter =
                [block as u32, (block >> 32) as u32, stream as u32, (stream >> 32) as u32];
            philox(counter, [SEED as u32, (SEED >> 32) as u32])[position as usize % 4]
        })
    }

    fn wide_words(start: u64) -> impl Iterator<Item = u64> {
        let (low, high) = (words(STREAM, start).step_by(2), words(STREAM, start + 1).step_by(2));
        low.zip(high).map(|(low, high)| u64::from(high) << 32 | u64::from(low))
    }

    fn known_answers(queue: &Queue) -> Check {
        let pi = [0x243f_6a88, 0x85a3_08d3, 0x1319_8a2e, 0x0370_7344, 0xa409_3822, 0x299f_31d0];
        let inputs = [[0; 6], [u32::MAX; 6], pi];
        let answers = [
            [0x6627_e8d5, 0xe169_c58d, 0xbc57_ac4c, 0x9b00_dbd8],
            [0x408f_276d, 0x41c8_3b0e, 0xa20b_c7c6, 0x6d54_51fd],
            [0xd16c_fe09, 0x94fd_cceb, 0x5001_e420, 0x2412_6ea1],
        ];
        same(&inputs.map(|[a, b, c, d, low, high]| philox([a, b, c, d], [low, high])), answers);
        let mut out = queue.zeros(3)?;
        queue.launch(Launch::cover(3), blocks, (&queue.upload(&inputs)?, &mut out))?;
        same(&queue.download(&out)?, answers);
        Ok(())
    }

    fn generators_last_between_launches(queue: &Queue) -> Check {
        let generators = Vec::from_iter((0..50).map(|stream| Philox::new(SEED, stream)));
        let (mut generators, mut out) = (queue.upload(&generators)?, queue.zeros(50)?);
        for start in [0, 3, 6] {
            queue.launch(Launch::cover(50), draw_three, (&mut generators, &mut out))?;
            let want = (0..50).flat_map(|stream| words(stream, start).take(3));
            same(queue.download(&out)?.as_flattened(), want);
        }
        Ok(())
    }

    /// A position just before the Philox counter carries into its second word.
    const START: u64 = (1 << 34) - 5;

    /// Fills in pieces of odd lengths, which must join up as one sequence.
    fn fills<T: Tested + Uniform>(queue: &Queue, want: impl Iterator<Item = T>) -> Check {
        let (mut primitives, mut random) = (Primitives::new(queue), Philox::new(SEED, STREAM));
        random.skip(START);
        let mut out = queue.zeros::<T>(1000)?;
        for range in [0..0, 0..401, 401..402, 402..999] {
            primitives.fill_uniform(out.view_mut(range)?, &mut random)?;
        }
        same_bits(&queue.download(&out)?, want.take(999).chain([T::default()]));
        Ok(())
    }

    fn uniform_fills(queue: &Queue) -> Check {
        fills(queue, words(STREAM, START))?;
        fills(queue, wide_words(START))?;
        fills(queue, words(STREAM, START).map(|word| (word >> 8) as f32 / 2f32.powi(24)))
    }

    fn uniform_doubles(queue: &Queue) -> Check {
        fills(queue, wide_words(START).map(|word| (word >> 11) as f64 / 2f64.powi(53)))
    }

    /// `fractions` are the generator's bits over 2^32 or 2^64, two for each pair of values.
    fn normals<T: Tested + Uniform + Real>(queue: &Queue, fractions: &[f64], error: f64) -> Check {
        const LEN: usize = 100_001;
        let (mut out, mut random) = (queue.zeros::<T>(LEN)?, Philox::new(SEED, STREAM));
        let mut on_host = random;
        Primitives::new(queue).fill_normal(&mut out, &mut random)?;
        let got = queue.download(&out)?;
        let pairs = Vec::from_iter((0..LEN.div_ceil(2)).map(|_| on_host.normal_pair::<T>()));
        same_bits(&got, pairs.as_flattened()[..LEN].to_vec());
        assert_eq!(random.uniform::<u32>(), on_host.uniform::<u32>());

        for (got, fractions) in got.chunks_exact(2).zip(fractions.chunks(2)) {
            let radius = (-2.0 * fractions[0].ln()).sqrt();
            let (sin, cos) = (std::f64::consts::TAU * fractions[1]).sin_cos();
            for (got, want) in got.iter().zip([radius * cos, radius * sin]) {
                // A small radius comes from a fraction near 1, whose rounding it magnifies.
                assert!(
                    (got.to_f64() - want).abs() < error * (radius + 1.0 / radius),
                    "{got:?} {want}"
                );
            }
        }
        // Each bound is about five standard errors.
        let moment = |power| got.iter().map(|x| x.to_f64().powi(power)).sum::<f64>() / LEN as f64;
        for (power, want, bound) in [(1, 0.0, 0.016), (2, 1.0, 0.023), (4, 3.0, 0.16)] {
            assert!((moment(power) - want).abs() < bound, "moment {power} is {}", moment(power));
        }
        Ok(())
    }

    fn normal_singles(queue: &Queue) -> Check {
        let fractions = words(STREAM, 0).map(|word| (f64::from(word) + 0.5) / 2f64.powi(32));
        normals::<f32>(queue, &Vec::from_iter(fractions.take(2000)), 1e-6)
    }

    fn normal_doubles(queue: &Queue) -> Check {
        let fractions = wide_words(0).map(|word| word as f64 / 2f64.powi(64));
        normals::<f64>(queue, &Vec::from_iter(fractions.take(2000)), 4e-15)
    }
}
