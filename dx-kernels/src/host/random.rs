//! `fill_uniform` and `fill_normal`.

use dx_runtime::{AsViewMut, Launch, Result};
use dx_std::math::Real;

use super::{Destination, Primitives};
use crate::kernels::random::{fill_normal, fill_uniform, words};
use crate::kernels::source::GROUP;
use crate::{Philox, Uniform};

impl<D: Destination> Primitives<D> {
    /// Sets the elements to the generator's next [`uniform`](Philox::uniform) values, in order, and
    /// moves it past them.
    ///
    /// A recording fixes the generator's position, so every run of it writes the same values.
    ///
    /// # Errors
    ///
    /// Those of [every primitive](Primitives#errors).
    ///
    /// # Examples
    ///
    /// ```
    /// # use {dx_kernels::prelude::*, dx_runtime::prelude::*};
    /// # let queue = Device::open(Backend::Cpu, 0)?.queue()?;
    /// let mut noise = queue.zeros::<f32>(1000)?;
    /// Primitives::new(&queue).fill_uniform(&mut noise, &mut Philox::new(7, 0))?;
    /// assert_eq!(queue.download(&noise)?[0], Philox::new(7, 0).uniform::<f32>());
    /// # Ok::<(), dx_runtime::Error>(())
    /// ```
    pub fn fill_uniform<T: Uniform>(
        &mut self,
        mut out: impl AsViewMut<T>,
        random: &mut Philox,
    ) -> Result<()> {
        let ((mut on, _), out) = (self.0.__parts()?, out.to_view_mut());
        let len = out.len();
        on.launch(Launch::cover(len.div_ceil(GROUP)), fill_uniform::<T>, (*random, out))?;
        random.skip(words::<T>(len));
        Ok(())
    }

    /// As [`fill_uniform`](Self::fill_uniform), with both values of each
    /// [`normal_pair`](Philox::normal_pair). An odd length leaves out the last pair's second.
    ///
    /// # Errors
    ///
    /// Those of [every primitive](Primitives#errors).
    pub fn fill_normal<T: Uniform + Real>(
        &mut self,
        mut out: impl AsViewMut<T>,
        random: &mut Philox,
    ) -> Result<()> {
        let ((mut on, _), out) = (self.0.__parts()?, out.to_view_mut());
        let len = out.len();
        on.launch(Launch::cover(len.div_ceil(GROUP)), fill_normal::<T>, (*random, out))?;
        random.skip(words::<T>(len.next_multiple_of(2)));
        Ok(())
    }
}
