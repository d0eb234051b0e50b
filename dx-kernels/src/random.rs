//! Philox, a counter-based random number generator, for kernels and the host alike.

use dx_std::prelude::*;

use crate::Number;

/// The Philox4x32-10 generator of Salmon, Moraes, Dror and Shaw (SC 2011).
///
/// It is *counter-based*: each word is a function of the seed, the stream and its position. So a
/// generator costs nothing to set up, and gives the same values on every backend, in any launch
/// shape. Give each thread or particle a stream of its own. It is not for cryptography.
///
/// It is [`Pod`], so it can be a kernel's argument, or be kept in a buffer between launches.
///
/// # Examples
///
/// ```
/// # use {dx_kernels::prelude::*, dx_runtime::prelude::*, dx_std::prelude::*};
/// #[dx_global]
/// fn kick(seed: u64, velocities: Split<f32>) {
///     for (i, velocity) in velocities {
///         *velocity += Philox::new(seed, i as u64).normal::<f32>();
///     }
/// }
///
/// # let queue = Device::open(Backend::Cpu, 0)?.queue()?;
/// let mut velocities = queue.zeros(100)?;
/// queue.launch(Launch::cover(100), kick, (7, &mut velocities))?;
/// assert_eq!(queue.download(&velocities)?[5], Philox::new(7, 5).normal::<f32>());
/// # Ok::<(), dx_runtime::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Pod)]
#[repr(C)]
pub struct Philox {
    seed: u64,
    stream: u64,
    /// How many words have been drawn.
    position: u64,
    /// The words of the current block that have not been drawn, with the next one first.
    unread: [u32; WORDS],
}

/// The words of one block.
const WORDS: usize = 4;
const ROUNDS: usize = 10;
const MULTIPLIERS: [u64; 2] = [0xd251_1f53, 0xcd9e_8d57];
/// What each round adds to the key: the fractions of the golden ratio and of √3.
const KEY_STEPS: [u32; 2] = [0x9e37_79b9, 0xbb67_ae85];

impl Philox {
    /// The start of one of a seed's 2^64 independent streams, each of 2^64 words.
    ///
    /// The words are the [`block`](Self::block)s whose key is `seed`, and whose counter has their
    /// number in its first two words and `stream` in the others, each with its low word first.
    #[dx_device]
    pub fn new(seed: u64, stream: u64) -> Self {
        Self { seed, stream, position: 0, unread: [0; WORDS] }
    }

    /// The function Philox4x32-10 itself.
    ///
    /// ```
    /// let words = dx_kernels::Philox::block([0; 4], [0; 2]);
    /// assert_eq!(words, [0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8]);
    /// ```
    #[dx_device]
    pub fn block(mut counter: [u32; 4], mut key: [u32; 2]) -> [u32; 4] {
        dx_unroll!(for _round in 0..ROUNDS {
            let [first_low, first_high] = halves(MULTIPLIERS[0] * u64::from(counter[0]));
            let [third_low, third_high] = halves(MULTIPLIERS[1] * u64::from(counter[2]));
            counter = [
                third_high ^ counter[1] ^ key[0],
                third_low,
                first_high ^ counter[3] ^ key[1],
                first_low,
            ];
            key = [key[0].wrapping_add(KEY_STEPS[0]), key[1].wrapping_add(KEY_STEPS[1])];
        });
        counter
    }

    /// Skips `words` 32-bit words, in constant time.
    #[dx_device]
    pub fn skip(&mut self, words: u64) {
        self.position = self.position.wrapping_add(words);
        let drawn = self.position % WORDS as u64;
        if drawn != 0 {
            self.refill();
            for _ in 0..drawn {
                self.take_unread();
            }
        }
    }

    /// A float from 0 up to but not including 1, or any integer.
    ///
    /// A 32-bit type takes one word, and a 64-bit type two, of which the first is the lower. An
    /// `f32` is the top 24 bits over 2^24, and an `f64` the top 53 bits over 2^53.
    #[dx_device]
    pub fn uniform<T: Uniform>(&mut self) -> T {
        T::__uniform(self.bits::<T>())
    }

    /// The first of a [`normal_pair`](Self::normal_pair).
    #[dx_device]
    pub fn normal<T: Uniform + Real>(&mut self) -> T {
        self.normal_pair::<T>()[0]
    }

    /// Two independent values of the standard normal distribution, by the Box-Muller transform.
    ///
    /// It takes the words of two [`uniform`](Self::uniform) values. The radius uses every bit of
    /// the first, so the tails reach 6.7 for `f32` and 9.4 for `f64`.
    #[dx_device]
    pub fn normal_pair<T: Uniform + Real>(&mut self) -> [T; 2] {
        let (half, two) = (T::from_f64(0.5), T::from_f64(2.0));
        let unit = T::from_f64(const { 1.0 / (1u128 << (8 * size_of::<T>())) as f64 });
        // Adding a half keeps the logarithm finite.
        let above_zero = (T::__nearest(self.bits::<T>()) + half) * unit;
        let radius = math::sqrt(-two * math::ln(above_zero));
        let (sin, cos) = math::sincospi(two * self.uniform::<T>());
        [radius * cos, radius * sin]
    }

    /// As many random bits as `T` has.
    #[dx_device]
    fn bits<T>(&mut self) -> u64 {
        let low = u64::from(self.word());
        if size_of::<T>() == 4 { low } else { u64::from(self.word()) << 32 | low }
    }

    #[dx_device]
    fn word(&mut self) -> u32 {
        if self.position.is_multiple_of(WORDS as u64) {
            self.refill();
        }
        self.position = self.position.wrapping_add(1);
        self.take_unread()
    }

    #[dx_device]
    fn refill(&mut self) {
        let ([a, b], [c, d]) = (halves(self.position / WORDS as u64), halves(self.stream));
        self.unread = Self::block([a, b, c, d], halves(self.seed));
    }

    /// Shifting the words, and not indexing them, keeps them in registers.
    #[dx_device]
    fn take_unread(&mut self) -> u32 {
        let [next, a, b, c] = self.unread;
        self.unread = [a, b, c, 0];
        next
    }
}

/// The low and the high word.
#[dx_device]
fn halves(value: u64) -> [u32; 2] {
    [value as u32, (value >> 32) as u32]
}

/// `u32`, `u64`, `f32` or `f64`: a type that [`Philox::uniform`] draws. The trait is sealed.
pub trait Uniform: Number + FromBits {}

/// Both functions take as many random bits as the type has.
pub trait FromBits {
    #[doc(hidden)]
    fn __uniform(bits: u64) -> Self;
    #[doc(hidden)]
    fn __nearest(bits: u64) -> Self;
}

macro_rules! uniform {
    ($($type:ty: $word:ty, $uniform:expr;)*) => {$(
        impl Uniform for $type {}

        impl FromBits for $type {
            #[inline(always)]
            fn __uniform(bits: u64) -> Self {
                let uniform: fn($word) -> Self = $uniform;
                uniform(bits as $word)
            }

            #[inline(always)]
            fn __nearest(bits: u64) -> Self {
                bits as $word as Self
            }
        }
    )*};
}

uniform! {
    u32: u32, |bits| bits;
    u64: u64, |bits| bits;
    f32: u32, |bits| (bits >> 8) as f32 * (f32::EPSILON / 2.0);
    f64: u64, |bits| (bits >> 11) as f64 * (f64::EPSILON / 2.0);
}
