//! `transpose`.

use dx_runtime::{AsView, AsViewMut, Launch, Result};

use super::scratch::{bits, bits_mut};
use super::{Destination, Primitives, expect_len, refuse};
use crate::Number;
use crate::kernels::transpose::{JobArgs, SIDE, THREADS, transpose_chunks, transpose_tiles};

impl<D: Destination> Primitives<D> {
    /// Writes the columns of `x`, whose rows have `width` elements, as the rows of `out`.
    ///
    /// # Errors
    ///
    /// `InvalidArgument` if `x` and `out` differ in length or `width` does not divide that length,
    /// and those of [every primitive](Primitives#errors).
    pub fn transpose<T: Number>(
        &mut self,
        x: impl AsView<T>,
        width: usize,
        mut out: impl AsViewMut<T>,
    ) -> Result<()> {
        let (mut on, _) = self.0.__parts()?;
        let (x, out) = (bits(x.to_view())?, bits_mut(out.to_view_mut())?);
        expect_len("transpose", "out", out.len(), x.len())?;
        if !x.len().is_multiple_of(width) {
            return refuse(format_args!(
                "`transpose` needs whole rows of {width}, and `x` has {} elements; pass a width \
                 that divides that",
                x.len()
            ));
        }
        let height = x.len() / width.max(1);
        let (squares, job) =
            (width.div_ceil(SIDE) * height.div_ceil(SIDE), JobArgs { x, width, height, out });
        if on.plan.gpu {
            on.launch(Launch::new(squares, THREADS), transpose_tiles::<T::__Word>, (job,))
        } else {
            on.launch(Launch::new(squares, 1), transpose_chunks::<T::__Word>, (job,))
        }
    }
}
