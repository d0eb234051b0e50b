//! Checks that outputs which are zipped together are divided among the threads in the same way.
//!
//! Otherwise a thread would pair unrelated elements, or stop at the end of the shorter output and
//! leave elements of the other unwritten. Zipping an output with any other iterator is legal, and
//! stable Rust cannot ask an iterator whether it is an output's. So an output's iterator gives its
//! [`Fingerprint`] as the upper bound of its `size_hint`. That is a true bound, if a loose one, and
//! adaptors such as `map` and `enumerate` pass it on.
//!
//! The iterators override `Iterator::zip` to compare the two. `#[dx_global]` and `#[dx_device]`
//! add the same check to the other spellings, such as `iter::zip(a, b)` and a chain of three.

use dx_abi::Kind;

/// A hash of what decides which thread gets which part of an output: the kind of owner, the number
/// of axes and their lengths.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Fingerprint(usize);

impl Fingerprint {
    /// The bits that every fingerprint has. The high bit makes it an upper bound on any length. The
    /// low byte stops matching once an adaptor such as `skip` or `peekable` has changed the bound.
    const MARK: usize = 0b10 << 62 | 0xa5;
    const HASH_BITS: usize = ((1 << 54) - 1) << 8;
    /// A prime, so that shapes made of powers of two do not collide.
    const MULTIPLIER: usize = 1_000_003;

    /// For a split of this kind whose parts have indices up to `extents`.
    #[inline(always)]
    pub(crate) fn of_parts(kind: Kind, extents: &[usize]) -> Self {
        let (mut hash, mut axis) = (0usize, 0);
        while axis < extents.len() {
            hash = hash.wrapping_mul(Self::MULTIPLIER).wrapping_add(extents[axis]);
            axis += 1;
        }
        Self::new(kind, extents.len(), hash)
    }

    /// For one row of a split of this kind.
    #[inline(always)]
    pub(crate) fn of_row(kind: Kind, len: usize) -> Self {
        Self::new(kind, 0, len)
    }

    #[inline(always)]
    fn new(kind: Kind, axes: usize, hash: usize) -> Self {
        let owner = match kind {
            Kind::WarpRows => 1,
            Kind::BlockRows => 2,
            _ => 0,
        };
        Self(Self::MARK | ((hash << 5 | owner << 3 | axes) << 8) & Self::HASH_BITS)
    }

    #[inline(always)]
    pub(crate) fn size_hint(self) -> (usize, Option<usize>) {
        (0, Some(self.0))
    }

    /// The fingerprint of the output that `iterator` walks, if it walks one.
    #[inline(always)]
    pub(crate) fn of_iterator(iterator: &impl Iterator) -> Option<Self> {
        match iterator.size_hint() {
            (0, Some(bound)) if bound & !Self::HASH_BITS == Self::MARK => Some(Self(bound)),
            _ => None,
        }
    }
}

/// Panics unless the operands of a zip that are outputs all have one fingerprint.
#[inline(always)]
#[track_caller]
pub fn check<const OPERANDS: usize>(operands: [Option<Fingerprint>; OPERANDS]) {
    let (mut earlier, mut i) = (None, 0);
    while i < OPERANDS {
        if let Some(own) = operands[i] {
            assert!(
                earlier.is_none_or(|earlier| earlier == own),
                "outputs that are zipped together differ in length or shape, or in whether \
                 threads, warps or blocks own their parts; make them alike (a `Split2` pairs with \
                 no `Split`), or walk each in a loop of its own"
            );
            earlier = Some(own);
        }
        i += 1;
    }
}

/// The `size_hint` and `zip` of an output's iterator, from an expression for its fingerprint.
macro_rules! checked_zip {
    (|$iterator:ident| $fingerprint:expr) => {
        #[inline(always)]
        fn size_hint(&$iterator) -> (usize, Option<usize>) {
            $fingerprint.size_hint()
        }

        #[inline(always)]
        #[track_caller]
        fn zip<U: IntoIterator>($iterator, other: U) -> core::iter::Zip<Self, U::IntoIter> {
            let other = other.into_iter();
            let theirs = $crate::together::Fingerprint::of_iterator(&other);
            $crate::together::check([Some($fingerprint), theirs]);
            core::iter::zip($iterator, other)
        }
    };
}
pub(crate) use checked_zip;

/// An output that has not been turned into its iterator yet.
pub trait Output {
    fn fingerprint(&self) -> Fingerprint;
}

impl<T: Output> Output for &mut T {
    #[inline(always)]
    fn fingerprint(&self) -> Fingerprint {
        T::fingerprint(self)
    }
}

/// An operand of a zip, of any type. `(&&&Operand(&x)).__dx_fingerprint()` finds the first of the
/// three traits below that applies to it, by autoref specialisation.
pub struct Operand<'a, T>(pub &'a T);

pub trait IsOutput {
    fn __dx_fingerprint(&self) -> Option<Fingerprint>;
}

impl<T: Output> IsOutput for &&Operand<'_, T> {
    #[inline(always)]
    fn __dx_fingerprint(&self) -> Option<Fingerprint> {
        Some(self.0.fingerprint())
    }
}

pub trait IsIterator {
    fn __dx_fingerprint(&self) -> Option<Fingerprint>;
}

impl<T: Iterator> IsIterator for &Operand<'_, T> {
    #[inline(always)]
    fn __dx_fingerprint(&self) -> Option<Fingerprint> {
        Fingerprint::of_iterator(self.0)
    }
}

pub trait IsNeither {
    #[inline(always)]
    fn __dx_fingerprint(&self) -> Option<Fingerprint> {
        None
    }
}

impl<T> IsNeither for Operand<'_, T> {}
