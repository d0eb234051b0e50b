//! The built-in operators that keep the smaller or the larger number.
//!
//! All of them are the maximum of unsigned keys, so one set of kernels serves each width.

use dx_std::prelude::*;

use super::{Compiled, Kernels, Operator};
use crate::kernels::tree::Combine;
use crate::number::{Bits, Order, Sealed};

/// The smaller of two [`Number`](crate::Number)s. The identity is the type's `MAX`, or infinity.
///
/// A NaN counts as the identity, and -0.0 as less than 0.0.
#[derive(Clone, Copy, Debug, Default)]
pub struct Min;

/// The larger of two [`Number`](crate::Number)s. The identity is the type's `MIN`, or minus
/// infinity.
///
/// A NaN counts as the identity, and -0.0 as less than 0.0.
///
/// # Examples
///
/// ```
/// # use {dx_kernels::prelude::*, dx_runtime::prelude::*};
/// # let queue = Device::open(Backend::Cpu, 0)?.queue()?;
/// let (x, mut peaks) = (queue.upload(&[1.0, f32::NAN, 3.0, 2.0])?, queue.zeros(4)?);
/// Primitives::new(&queue).inclusive_scan(&x, &mut peaks, Max)?;
/// assert_eq!(queue.download(&peaks)?, [1.0, 1.0, 3.0, 3.0]);
/// # Ok::<(), dx_runtime::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct Max;

/// Keeps the number whose key in `order` is the larger.
#[derive(Clone, Copy, Pod)]
#[repr(C)]
pub struct LargestKey<B> {
    order: Order<B>,
    /// The key of the operator's identity. Only NaNs have smaller ones.
    least: B,
}

impl<B: Bits> LargestKey<B> {
    #[inline(always)]
    fn new(order: Order<B>, identity: B) -> Self {
        Self { order, least: order.key(identity) }
    }
}

impl<B: Bits> Combine<B> for LargestKey<B> {
    const MAY_PANIC: bool = false;
    const ENCODES: bool = true;

    #[dx_device]
    fn identity(self) -> B {
        B::ZERO
    }

    #[dx_device]
    fn combine(self, left: B, right: B) -> B {
        Ord::max(left, right)
    }

    #[dx_device]
    fn encode(self, bits: B) -> B {
        if self.order.is_nan(bits) { B::ZERO } else { self.order.key(bits) }
    }

    #[dx_device]
    fn decode(self, key: B) -> B {
        self.order.bits(Ord::max(key, self.least))
    }
}

// A module for each width gives its kernels a name of their own.
mod narrow {
    crate::__operator_kernels!(u32, op: super::LargestKey<u32> => op);
}

mod wide {
    crate::__operator_kernels!(u64, op: super::LargestKey<u64> => op);
}

macro_rules! extreme {
    ($operator:ty, $type:ty, $kernels:ident, $order:expr, $identity:expr) => {
        impl Operator<$type> for $operator {
            const IDENTITY: $type = $identity;

            #[inline(always)]
            fn combine(left: $type, right: $type) -> $type {
                let op = LargestKey::new($order, $identity.__bits());
                let key = op.combine(op.encode(left.__bits()), op.encode(right.__bits()));
                <$type>::__number(op.decode(key))
            }
        }

        // SAFETY: the element is a number of the same size.
        unsafe impl Compiled<$type> for $operator {
            type __Element = <$type as Sealed>::__Word;
            type __State = LargestKey<Self::__Element>;

            fn __kernels() -> Kernels<Self::__Element, Self::__State> {
                $kernels::__dx_kernels(LargestKey::new($order, $identity.__bits()))
            }
        }
    };
}

macro_rules! extremes {
    ($($type:ty: $kernels:ident, $lowest:ident..=$highest:ident;)*) => {$(
        extreme!(Min, $type, $kernels, <$type>::__ORDER.reversed(), <$type>::$highest);
        extreme!(Max, $type, $kernels, <$type>::__ORDER, <$type>::$lowest);
    )*};
}

extremes! {
    u32: narrow, MIN..=MAX;
    i32: narrow, MIN..=MAX;
    f32: narrow, NEG_INFINITY..=INFINITY;
    u64: wide, MIN..=MAX;
    i64: wide, MIN..=MAX;
    usize: wide, MIN..=MAX;
    isize: wide, MIN..=MAX;
    f64: wide, NEG_INFINITY..=INFINITY;
}
