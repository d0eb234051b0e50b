//! `fill`, `iota` and `axpy`.

use dx_runtime::{AsView, AsViewMut, Launch, Result, ViewMut};
use dx_std::math::Real;

use super::scratch::bits_mut;
use super::{Destination, Primitives, Target, expect_len, refuse};
use crate::Number;
use crate::kernels::elementwise::{axpy, fill, iota};
use crate::number::Bits;

impl Target<'_> {
    /// The launch of a kernel that only writes. A GPU cannot start threads as fast as it can store,
    /// so each of its threads takes several elements.
    fn writers(&self, len: usize) -> Launch {
        Launch::cover(if self.plan.gpu { len.div_ceil(8) } else { len })
    }

    pub(super) fn fill<B: Bits>(&mut self, out: ViewMut<'_, B>, value: B) -> Result<()> {
        self.launch(self.writers(out.len()), fill::<B>, (out, value))
    }
}

impl<D: Destination> Primitives<D> {
    /// Sets every element to `value`. `Queue::fill` does the same for any `Pod`, with no kernel.
    ///
    /// # Errors
    ///
    /// Those of [every primitive](Primitives#errors).
    pub fn fill<T: Number>(&mut self, mut out: impl AsViewMut<T>, value: T) -> Result<()> {
        let (mut on, _) = self.0.__parts()?;
        on.fill(bits_mut(out.to_view_mut())?, value.__bits())
    }

    /// Sets each element to its index.
    ///
    /// # Errors
    ///
    /// `InvalidArgument` if `T` cannot hold every index exactly, and those of [every
    /// primitive](Primitives#errors).
    pub fn iota<T: Number>(&mut self, mut out: impl AsViewMut<T>) -> Result<()> {
        let out = out.to_view_mut();
        if out.len().saturating_sub(1) as u64 > T::__LAST_EXACT {
            return refuse(format_args!(
                "`iota` of {} elements needs more than `{}`, which is exact up to {}; use a wider \
                 type",
                out.len(),
                core::any::type_name::<T>(),
                T::__LAST_EXACT
            ));
        }
        // SAFETY: neither type has padding.
        let out = unsafe { out.cast::<T::__Counter>() }?;
        let (mut on, _) = self.0.__parts()?;
        on.launch(on.writers(out.len()), iota::<T::__Counter>, (out,))
    }

    /// Sets `y` to `a * x + y`, with one rounding.
    ///
    /// # Errors
    ///
    /// `InvalidArgument` if `x` and `y` differ in length, and those of [every
    /// primitive](Primitives#errors).
    pub fn axpy<T: Real>(
        &mut self,
        a: T,
        x: impl AsView<T>,
        mut y: impl AsViewMut<T>,
    ) -> Result<()> {
        let (x, y) = (x.to_view(), y.to_view_mut());
        expect_len("axpy", "y", y.len(), x.len())?;
        let (mut on, _) = self.0.__parts()?;
        on.launch(Launch::cover(x.len()), axpy::<T>, (a, x, y))
    }
}
