//! In device code a float's inexact methods are `math`'s, and every other method stays what it was.

#![deny(warnings)]

use std::cell::Cell;
use std::panic::catch_unwind;

use dx_std::prelude::*;

use crate::float::same;

/// An argument for which the platform's `exp` differs from `math`'s, so a test can tell them apart.
fn telling() -> f32 {
    let mut all = (1..1000).map(|i| i as f32 / 100.0);
    all.find(|&x| x.exp() != math::exp(x)).expect("no libm has all of dx's bits")
}

macro_rules! every_method {
    ($test:ident: $float:ty, $($unary:ident)*; $($binary:ident)*) => {
        #[test]
        #[dx_device]
        fn $test() {
            for i in -300..300 {
                let (x, y) = (i as $float / 97.0, 1.7);
                $(assert!(same(x.$unary(), math::$unary(x)), stringify!($unary));)*
                $(assert!(same(<$float>::$unary(x), math::$unary(x)), stringify!($unary));)*
                $(assert!(same(x.$binary(y), math::$binary(x, y)), stringify!($binary));)*
                assert_eq!(x.sin_cos(), math::sincos(x));
                assert!(same(x.powi(i / 30), math::powi(x, i / 30)));
            }
        }
    };
    ($test:ident: $float:ty) => {
        every_method! {
            $test: $float, exp exp2 exp_m1 ln ln_1p log2 log10 cbrt sin cos tan asin acos atan sinh
            cosh tanh asinh acosh atanh; powf log hypot atan2
        }
    };
}

every_method!(every_method_of_f32: f32);
every_method!(every_method_of_f64: f64);

struct Particle {
    mass: f32,
}

impl Particle {
    #[dx_device]
    fn growth(&self) -> f32 {
        self.mass.exp()
    }
}

#[test]
#[dx_device]
fn every_way_to_write_a_float_receiver() {
    fn nested(x: f32) -> f32 {
        x.exp()
    }
    macro_rules! first {
        ($list:expr) => {
            $list[0]
        };
    }
    let x = telling();
    let (mut copy, list, particle) = (x, vec![x], Particle { mass: x });
    let (shared, unique, pointer) = (&x, &mut copy, &raw const x);
    let mut unrolled = 0.0;
    dx_unroll!(for _ in 0..1 {
        unrolled = x.exp();
    });
    let results = [
        shared.exp(),
        unique.exp(),
        (*unique).exp(),
        // SAFETY: it points to `x`.
        unsafe { (*pointer).exp() },
        list[0].exp(),
        first!(list).exp(),
        list.first().unwrap().exp(),
        list.iter().filter(|y| y.exp() == math::exp(x)).map(|y| y.exp()).sum(),
        particle.mass.exp(),
        particle.growth(),
        (1.0 * x).exp(),
        -(-x.exp()),
        f32::exp(x),
        std::primitive::f32::exp(x),
        [x].map(f32::exp)[0],
        vec![x.exp(); 2][1],
        nested(x),
        unrolled,
    ];
    assert_eq!(results, [math::exp(x); 18]);
    assert!(matches!(Some(x), Some(y) if y.exp() == math::exp(x)));
    assert_eq!(format!("{y}", y = x.exp()), math::exp(x).to_string());
    assert_eq!(std::f32::consts::E.ln().exp().hypot(0.0), math::exp(math::ln(std::f32::consts::E)));
    assert_eq!(stringify!(x.exp()).replace(' ', ""), "x.exp()");
}

#[test]
#[dx_device]
fn the_receiver_and_the_argument_are_evaluated_once_and_in_order() {
    let (list, steps) = ([2.0f32], Cell::new(0));
    let step = |digit| {
        steps.set(steps.get() * 10 + digit);
        0
    };
    assert_eq!(list[step(1)].powi(step(2) as i32 + 3), 8.0);
    assert_eq!((list[step(3)] + 1.0).powi(step(4) as i32 + 2), 9.0);
    assert_eq!(steps.get(), 1234);
}

/// It is neither `Copy` nor `Clone`.
#[derive(Debug, Default, PartialEq)]
struct Journal(Vec<u64>);

impl Journal {
    fn log(&mut self, entry: u64) -> &mut Self {
        self.0.push(entry);
        self
    }

    fn exp(self) -> Vec<u64> {
        self.0
    }

    fn ln(&self) -> &[u64] {
        &self.0
    }

    fn sin<T: From<u8>>(&self) -> T {
        T::from(7)
    }

    fn hypot(&self, other: Option<&mut u64>) -> bool {
        other.is_some()
    }
}

#[derive(Clone, Copy)]
struct Counter(u32);

impl Counter {
    fn exp(&mut self) {
        self.0 += 1;
    }

    const fn log2(self) -> usize {
        self.0.ilog2() as usize
    }
}

trait Describe {
    fn atan2(self, other: Self) -> &'static str;
}

impl Describe for Counter {
    fn atan2(self, _: Self) -> &'static str {
        "value"
    }
}

impl<T: ?Sized> Describe for &T {
    fn atan2(self, _: Self) -> &'static str {
        "reference"
    }
}

#[test]
#[dx_device]
fn other_receivers_keep_their_methods() {
    let mut journal = Journal::default();
    journal.log(1).log(2u8.into());
    journal.log(journal.0.len() as _);
    let mut append = |entry| journal.log(entry).0.len();
    assert_eq!((append(5_000_000_000), append(5)), (4, 5));
    let (borrowed, inferred): (_, u16) = (journal.ln(), journal.sin());
    assert_eq!((borrowed.len(), inferred, journal.hypot(None)), (5, 7, false));
    assert_eq!(Journal::default().log(9).ln(), [9]);
    assert_eq!(journal.exp(), [1, 2, 2, 5_000_000_000, 5]);

    let mut counters = [Counter(0); 2];
    counters[1].exp();
    counters.iter_mut().for_each(|counter| counter.exp());
    assert_eq!(counters.map(|counter| counter.0), [1, 2]);

    let (value, reference, text) = (counters[0], &counters[0], "text");
    assert_eq!([value.atan2(value), reference.atan2(reference)], ["value", "reference"]);
    assert_eq!((*text).atan2(text), "reference");
}

#[dx_device]
const fn bits(counter: Counter) -> usize {
    counter.log2()
}

#[test]
#[dx_device]
fn constants_stay_constant() {
    const EIGHT: Counter = Counter(8);
    const THREE: usize = EIGHT.log2();
    let array: [u8; EIGHT.log2()] = [0; EIGHT.log2()];
    assert_eq!([array.len(), const { EIGHT.log2() }, const { bits(EIGHT) }], [THREE; 3]);
}

/// Its `exp` is no exponential.
trait Activation: Copy {
    fn exp(self) -> Self;
}

impl Activation for f32 {
    fn exp(self) -> Self {
        self + 1.0
    }
}

#[test]
#[dx_device]
fn a_generic_receiver_keeps_its_traits_method() {
    fn twice<T: Activation + Real>(x: T) -> T {
        x.exp().exp()
    }
    assert_eq!(twice(1.0f32), 3.0);
}

mod literals {
    use super::*;

    /// Rust calls a method on a literal of no type only through a trait.
    trait Float {
        fn cosh(self) -> Self;
    }

    impl<T: Real> Float for T {
        fn cosh(self) -> T {
            math::cosh(self)
        }
    }

    #[test]
    #[dx_device]
    fn their_types_are_still_inferred_from_later_use() {
        let zero = 0.0;
        let (of_place, of_value): (f32, f32) = (zero.cosh(), (0.0 * 2.0).cosh());
        let (base, exponent) = (2f32, 3.0);
        assert_eq!(
            [of_place, of_value, base.powf(exponent), (0.5 * base).ln()],
            [1.0, 1.0, 8.0, 0.0]
        );
        assert_eq!(size_of_val(&exponent), 4);
    }
}

#[test]
fn an_assertion_quotes_what_was_written() {
    #[dx_device]
    fn check(x: f32) {
        assert!(x.sin() > 2.0);
    }
    let payload = catch_unwind(|| check(1.0)).unwrap_err();
    assert_eq!(payload.downcast_ref(), Some(&"assertion failed: x.sin() > 2.0"));
}
