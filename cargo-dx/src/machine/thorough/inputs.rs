//! The inputs of the probes, which are the same in every run.

/// Random bits, by SplitMix64.
pub fn random() -> impl Iterator<Item = u64> {
    (1u64..).map(|n| {
        let mut bits = n.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        bits ^ bits >> 31
    })
}

pub fn words(count: usize) -> Vec<u32> {
    random().map(|bits| bits as u32).take(count).collect()
}

fn random_triples(count: usize) -> Vec<[u64; 3]> {
    Vec::from_iter(random().take(3 * count)).as_chunks().0.to_vec()
}

/// Every pair of the values, each with some third.
fn pairs<T: Copy>(values: &[T]) -> Vec<[T; 3]> {
    let len = values.len();
    (0..len * len).map(|n| [n / len, n % len, (n / len + 7 * n) % len].map(|i| values[i])).collect()
}

pub fn few_integers() -> Vec<[u64; 3]> {
    random_triples(8)
}

pub fn integers() -> Vec<[u64; 3]> {
    let mut edges = vec![0, 1, 2, 3, 7, 8, 15, 16, 31, 32, 33, 63, 64, 65];
    for bits in [8, 16, 32, 64] {
        let sign = 1u64 << (bits - 1);
        edges.extend([sign - 1, sign, sign + 1, sign | (sign - 1)]);
    }
    // As an `f32` the first two are ties, and the others round wrongly if they pass through `f64`.
    edges.extend([
        (1 << 24) + 1,
        (1 << 24) + 3,
        (1 << 60) + (1 << 36) + 1,
        (1 << 63) + (1 << 39) + 1,
    ]);
    let shortened = |[a, b, c]: [u64; 3]| [a >> (c % 64), b >> (a % 64), c >> (b % 64)];
    let mut inputs = pairs(&edges);
    inputs.extend(random_triples(500));
    inputs.extend(random_triples(500).into_iter().map(shortened));
    inputs
}

/// Two whole numbers of `precision` bits whose quotient is almost halfway between two floats.
fn hard_quotient(precision: u32, bits: u64) -> [u128; 2] {
    let divisor = u128::from(bits >> (64 - precision)) | 1 << (precision - 1) | 1;
    // Newton's iteration gives the inverse modulo a power of two, doubling its good bits each time.
    let mut inverse = divisor;
    for _ in 0..5 {
        inverse = inverse.wrapping_mul(2u128.wrapping_sub(divisor.wrapping_mul(inverse)));
    }
    // An odd number of one bit more is a midpoint. This one's product with the divisor is one off a
    // multiple of the modulus.
    let modulus = 2 << precision;
    let midpoint = (inverse % modulus).max(modulus - inverse % modulus);
    [(midpoint * divisor + 1) / modulus, divisor]
}

/// The `n`th float of `precision` bits whose square root is almost halfway between two floats.
fn hard_square(precision: u32, n: u32) -> u128 {
    // Hensel lifting finds a midpoint whose square is `excess` more than a number with few bits.
    let excess = 1 + 8 * (i128::from(n) - 100);
    let mut root = 1i128;
    for bit in 3..precision + 2 {
        if (root * root - excess) >> bit & 1 == 1 {
            root += 1 << (bit - 1);
        }
    }
    let midpoint = root.max((2 << precision) - root);
    (midpoint * midpoint - excess).cast_unsigned()
}

macro_rules! floats {
    ($name:ident, $float:ident, $bits:ty) => {
        pub fn $name() -> Vec<[$float; 3]> {
            const PRECISION: u32 = $float::MANTISSA_DIGITS;
            let (tiny, normal, whole) =
                ($float::from_bits(1), $float::MIN_POSITIVE, 1.0 / $float::EPSILON);
            let mut edges = vec![0.0, tiny, 3.0 * tiny, normal - tiny, normal, normal.sqrt()];
            edges.extend([$float::next_down(0.5), 0.5, 1.0, $float::next_up(1.0), 1.5, 2.0, 2.5]);
            edges.extend([100.0, 255.5, 32768.0, 720.0, whole - 0.5, whole + 1.0]);
            edges.extend([31, 32, 63, 64].map(|power| (1u128 << power) as $float));
            edges.extend([$float::MAX, $float::INFINITY, $float::NAN]);
            edges.extend(edges.clone().into_iter().map(|edge| -edge));

            let mut inputs = pairs(&edges);
            for (n, bits) in (0..).zip(random_triples(400)) {
                inputs.push(bits.map(|bits| $float::from_bits(bits as $bits)));
                // Only a fused multiply-add leaves anything of the first product.
                let [a, b, _] =
                    bits.map(|bits| bits.cast_signed() as $float / (1u64 << 59) as $float);
                inputs.push([a, b, -(a * b)]);
                inputs.push([a * normal / 64.0, b, normal * b]);

                let [a, b] = hard_quotient(PRECISION, bits[0]).map(|it| it as $float);
                inputs.push([a, b, 1.0]);
                // These quotients are subnormal, so rounding them twice shows.
                inputs.push([a * normal, b * (1 + n % 4) as $float, tiny]);
                inputs.push([hard_square(PRECISION, n) as $float, b, a]);
            }
            inputs
        }
    };
}

floats!(singles, f32, u32);
floats!(doubles, f64, u64);
