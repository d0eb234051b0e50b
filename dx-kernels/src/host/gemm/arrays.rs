//! `gemm_nd`, on arrays of any layout.

use dx_runtime::{NdBuffer, NdView, NdViewMut, Pod, Result};
use dx_std::__private::{Argument, Closure, Code, Env};
use dx_std::closure::{Captures, DxFn};

use super::{FromSum, Job, Multiplicand};
use crate::Product;
use crate::host::{Destination, Primitives, refuse};
use crate::iter::assert_read_only;
use crate::kernels::gemm::{ClosureOf, Convert};

/// A matrix or a batch of matrices to read: an [`NdView`] or a borrowed [`NdBuffer`], with two or
/// three axes.
pub trait Matrices<'a, T> {
    /// The matrices as a batch, whose first axis counts them.
    fn into_batch(self) -> NdView<'a, T, 3>;
}

/// A matrix or a batch of matrices to write: an [`NdViewMut`] or a mutably borrowed [`NdBuffer`],
/// with two or three axes.
pub trait MatricesMut<'a, T> {
    /// The matrices as a batch, whose first axis counts them.
    fn into_batch(self) -> NdViewMut<'a, T, 3>;
}

macro_rules! matrices {
    ($trait:ident -> $view:ident: $($type:ty, |$own:ident| $batch:expr;)*) => {$(
        impl<'a, T: Pod> $trait<'a, T> for $type {
            fn into_batch(self) -> $view<'a, T, 3> {
                let $own = self;
                $batch
            }
        }
    )*};
}

matrices! { Matrices -> NdView:
    NdView<'a, T, 2>, |view| view.add_first_axis();
    NdView<'a, T, 3>, |view| view;
    &'a NdBuffer<T, 2>, |array| array.view().add_first_axis();
    &'a NdBuffer<T, 3>, |array| array.view();
}

matrices! { MatricesMut -> NdViewMut:
    NdViewMut<'a, T, 2>, |view| view.add_first_axis();
    NdViewMut<'a, T, 3>, |view| view;
    &'a mut NdBuffer<T, 2>, |array| array.view_mut().add_first_axis();
    &'a mut NdBuffer<T, 3>, |array| array.view_mut();
}

impl<D: Destination> Primitives<D> {
    /// `c = a * b`, for matrices or batches with any strides, on tensor cores where there are any.
    ///
    /// To transpose a factor, pass `view.permuted_axes([1, 0])?`. A single matrix, or a batch of
    /// one, is a factor of every product in a batch. Each sum starts at zero and goes along `k` in
    /// order: with one `mul_add` a step for `f32` and `f64`, and otherwise with
    /// [`Factor::add_products`](dx_std::tile::Factor::add_products).
    ///
    /// Its kernels are compiled with the program that calls it, which therefore needs dx's
    /// `build.rs`. On CUDA the first product of a medium size [tunes](dx_runtime::Queue::tune) its
    /// tiles, and so waits for the queue.
    ///
    /// # Errors
    ///
    /// `InvalidArgument` if the shapes are not `m` by `k`, `k` by `n` and `m` by `n`, or if a
    /// factor has neither one matrix nor one for each of `c`'s, and those of [every
    /// primitive](Primitives#errors).
    ///
    /// # Examples
    ///
    /// ```
    /// # use {dx_kernels::prelude::*, dx_runtime::prelude::*};
    /// # let queue = Device::open(Backend::Cpu, 0)?.queue()?;
    /// let x = queue.upload_nd([2, 3], &[1i8, 2, 3, 4, 5, 6])?;
    /// let mut gram = queue.zeros_nd::<i32, 2>([2, 2])?;
    /// Primitives::new(&queue).gemm_nd(&x, x.view().permuted_axes([1, 0])?, &mut gram)?;
    /// assert_eq!(queue.download(&gram)?, [14, 32, 32, 77]);
    /// # Ok::<(), dx_runtime::Error>(())
    /// ```
    pub fn gemm_nd<'a, T: Multiplicand, U: FromSum<T::Sum>>(
        &mut self,
        a: impl Matrices<'a, T>,
        b: impl Matrices<'a, T>,
        c: impl MatricesMut<'a, U>,
    ) -> Result<()> {
        self.multiply(a.into_batch(), b.into_batch(), c.into_batch(), Convert::NEW, false)
    }

    /// As [`gemm_nd`](Self::gemm_nd), but each element of `c` is what `epilogue` makes of its
    /// [`Product`]. The closure is fused into the kernel. It may read buffers, but not write any.
    ///
    /// # Errors
    ///
    /// Those of [`gemm_nd`](Self::gemm_nd).
    ///
    /// # Examples
    ///
    /// ```
    /// # use {dx_kernels::prelude::*, dx_runtime::prelude::*};
    /// # let queue = Device::open(Backend::Cpu, 0)?.queue()?;
    /// let x = queue.upload_nd([1, 2], &[1.0f32, 2.0])?;
    /// let weights = queue.upload_nd([2, 2], &[1.0f32, -1.0, 1.0, -1.0])?;
    /// let (bias, mut y) = (queue.upload(&[0.5f32, 0.5])?, queue.zeros_nd([1, 2])?);
    /// let mut primitives = Primitives::new(&queue);
    /// primitives
    ///     .gemm_nd_with(&x, &weights, &mut y, dx_fn!(|p| f32::max(p.sum + bias[p.column], 0.0)))?;
    /// assert_eq!(queue.download(&y)?, [3.5, 0.0]);
    /// # Ok::<(), dx_runtime::Error>(())
    /// ```
    pub fn gemm_nd_with<'a, T: Multiplicand, U: Pod, C: Captures, F>(
        &mut self,
        a: impl Matrices<'a, T>,
        b: impl Matrices<'a, T>,
        c: impl MatricesMut<'a, U>,
        epilogue: DxFn<C, F>,
    ) -> Result<()>
    where
        F: Code + Fn(Env<'_, C::Parameter>, Product<T::Sum, U>) -> U,
    {
        let () = F::IS_STATELESS;
        const { assert_read_only::<C::Parameter>() };
        self.multiply(a.into_batch(), b.into_batch(), c.into_batch(), Closure::new(epilogue), true)
    }

    fn multiply<T: Multiplicand, U: Pod>(
        &mut self,
        a: NdView<'_, T, 3>,
        b: NdView<'_, T, 3>,
        c: NdViewMut<'_, U, 3>,
        epilogue: impl Argument<Parameter: ClosureOf<T::Sum, U>>,
        may_panic: bool,
    ) -> Result<()> {
        let (on, workspace) = self.0.__parts()?;
        let ([a_count, m, k], [b_count, b_rows, n], [count, rows, columns]) =
            (a.shape(), b.shape(), c.shape());
        if [b_rows, rows, columns] != [k, m, n] {
            return refuse(format_args!(
                "`gemm_nd` cannot multiply {m}x{k} by {b_rows}x{n} into {rows}x{columns}; pass \
                 matrices of m x k, k x n and m x n, and transpose one with `permuted_axes`"
            ));
        }
        if [a_count, b_count].iter().any(|&own| own != 1 && own != count) {
            return refuse(format_args!(
                "`gemm_nd` has batches of {a_count} and {b_count} matrices for {count} products; \
                 give each factor one matrix, or one for each product"
            ));
        }
        if c.is_empty() {
            return Ok(());
        }
        T::__multiply(Job { on, workspace, a, b, c, epilogue, may_panic })
    }
}
