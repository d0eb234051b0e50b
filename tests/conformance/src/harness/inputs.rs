//! Edge values and seeded random ones.

use std::array;

use fastrand::Rng;

use super::*;

/// A generator with a fixed seed, so that a failure can be repeated.
pub fn rng() -> Rng {
    Rng::with_seed(0x5eed)
}

/// The same words at every call, so a shorter list is the start of a longer one.
pub fn random(len: usize) -> Vec<u32> {
    let mut rng = rng();
    (0..len).map(|_| rng.u32(..)).collect()
}

/// Arrays of words: extreme, small and random.
pub fn words<const N: usize>() -> Vec<[u32; N]> {
    let mut rng = rng();
    let edges = [0, 1, 1 << 31, u32::MAX].map(|word| [word; N]);
    let limit = |i| if i % 4 == 0 { 9 } else { u32::MAX };
    edges.into_iter().chain((0..400).map(|i| array::from_fn(|_| rng.u32(..=limit(i))))).collect()
}

/// Two integers of this width and a shift amount: every pair of edges, then random ones.
pub fn integers(bits: u32) -> Vec<[u128; 3]> {
    let mut rng = rng();
    let (max, top, half) = (u128::MAX >> (128 - bits), 1 << (bits - 1), 1 << (bits / 2));
    let edges = [0, 1, 2, 3, 7, 10, 100, half - 1, half, half + 1, max / 3];
    let edges = [&edges[..], &[top - 1, top, top + 1, max - 6, max - 1, max]].concat();
    let shifts = [0, 1, 2, 31, 32, 33, 63, 64, 255, 256, 1 << 16, 1 << 31, u32::MAX];
    let shifts = [&shifts[..], &[bits / 2, bits - 1, bits, bits + 1, 2 * bits]].concat();

    let mut all = Vec::new();
    for &a in &edges {
        all.extend(edges.iter().map(|&b| [a, b, rng.u128(..8)]));
        all.extend(shifts.iter().map(|&shift| [a, rng.u128(..=max), shift.into()]));
    }
    for _ in 0..400 {
        let [a, b] = [(); 2].map(|()| {
            let value = rng.u128(..=max) >> rng.u32(..bits);
            if rng.bool() { value } else { max - value }
        });
        all.push([a, b, rng.u128(..u128::from(bits))]);
    }
    all
}

macro_rules! floats {
    ($name:ident, $float:ident, $bits:ident) => {
        /// Three floats: every pair of special values, then random ones of all sizes.
        pub fn $name() -> Vec<[$float; 3]> {
            let mut rng = rng();
            let (tiny, whole) = ($float::MIN_POSITIVE, 1.0 / $float::EPSILON);
            let signalling = $float::from_bits($float::INFINITY.to_bits() + 1);
            let special = [
                [0.0, $float::from_bits(1), tiny.next_down(), tiny, 1e-10, 0.1],
                [(0.5 as $float).next_down(), 0.5, 1.0, 1.0 + $float::EPSILON, 1.5, 2.0],
                [2.5, 3.0, std::$float::consts::PI, 88.5, 709.5, whole - 0.5],
                [1e10, 1e30, $float::MAX, $float::INFINITY, $float::NAN, signalling],
            ];
            let special: Vec<_> = special.as_flattened().iter().flat_map(|&x| [x, -x]).collect();

            let mut all = Vec::new();
            for &a in &special {
                all.extend(special.iter().map(|&b| [a, b, special[rng.usize(..special.len())]]));
            }
            for scale in [1.0, 10.0, 200.0, 1e6, tiny * 4.0] {
                let mut value = |()| (rng.$float() * 2.0 - 1.0) * scale;
                all.extend((0..200).map(|_| [(); 3].map(&mut value)));
            }
            all.extend((0..700).map(|_| [(); 3].map(|()| $float::from_bits(rng.$bits(..)))));
            all
        }
    };
}

floats!(singles, f32, u32);
floats!(doubles, f64, u64);
