//! The ways in which an [`NdSplit`](super::NdSplit) divides its array.

use dx_abi::Kind;

/// What an [`NdSplit`](super::NdSplit) is divided into. The trait is sealed.
pub trait Division: Sealed {}

pub trait Sealed: 'static {
    #[doc(hidden)]
    const __KIND: Kind;
}

macro_rules! divisions {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Debug)]
        pub enum $name {}

        impl Division for $name {}

        impl Sealed for $name {
            const __KIND: Kind = Kind::$name;
        }
    )*};
}

divisions! {
    /// An element for each thread. See [`NdSplit`](super::NdSplit).
    Elements;

    /// The components of one site of a struct of arrays for each thread: the first axis counts the
    /// components, and the others the sites.
    ///
    /// # Examples
    ///
    /// ```
    /// # use {dx_runtime::prelude::*, dx_std::prelude::*};
    /// #[dx_global]
    /// fn rotate(velocity: NdSplit<f32, 2, nd::Components>) {
    ///     for ([_particle], mut v) in velocity {
    ///         (v[0], v[1]) = (-v[1], v[0]);
    ///     }
    /// }
    ///
    /// # let queue = Device::open(Backend::Cpu, 0)?.queue()?;
    /// let mut velocity = queue.upload_nd([2, 3], &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0])?;
    /// queue.launch(Launch::auto(), rotate, (&mut velocity,))?;
    /// assert_eq!(queue.download(&velocity)?, [-4.0, -5.0, -6.0, 1.0, 2.0, 3.0]);
    /// # Ok::<(), dx_runtime::Error>(())
    /// ```
    Components;

    /// A row along the last axis for each thread.
    ///
    /// # Examples
    ///
    /// ```
    /// # use {dx_runtime::prelude::*, dx_std::prelude::*};
    /// #[dx_global]
    /// fn running_sums(chunks: NdSplit<u32, 2, nd::Rows>) {
    ///     for (_, mut chunk) in chunks {
    ///         for i in 1..chunk.len() {
    ///             chunk[i] += chunk[i - 1];
    ///         }
    ///     }
    /// }
    ///
    /// # let queue = Device::open(Backend::Cpu, 0)?.queue()?;
    /// let mut x = queue.upload(&[1u32, 2, 3, 4, 5])?;
    /// queue.launch(Launch::auto(), running_sums, (x.chunks_mut(3)?,))?;
    /// assert_eq!(queue.download(&x)?, [1, 3, 6, 4, 9]);
    /// # Ok::<(), dx_runtime::Error>(())
    /// ```
    Rows;

    /// A row along the last axis for each warp. All its lanes get the same rows, so the loop over
    /// them may hold warp operations.
    ///
    /// # Examples
    ///
    /// ```
    /// # use {dx_runtime::prelude::*, dx_std::prelude::*};
    /// #[dx_global]
    /// fn subtract_least(rows: NdSplit<u32, 2, nd::WarpRows>) {
    ///     for (_, mut row) in rows {
    ///         let own = row.iter_mut().map(|(_, x)| *x).min().unwrap_or(u32::MAX);
    ///         let least = warp::reduce(warp::ALL, own, u32::min);
    ///         row.iter_mut().for_each(|(_, x)| *x -= least);
    ///     }
    /// }
    ///
    /// # let queue = Device::open(Backend::Cpu, 0)?.queue()?;
    /// let mut x = queue.upload_nd([2, 3], &[7u32, 5, 6, 1, 2, 3])?;
    /// queue.launch(Launch::auto(), subtract_least, (&mut x,))?;
    /// assert_eq!(queue.download(&x)?, [2, 0, 1, 0, 1, 2]);
    /// # Ok::<(), dx_runtime::Error>(())
    /// ```
    WarpRows;

    /// A row along the last axis for each block. All its threads get the same rows, so the loop
    /// over them may hold barriers and block operations.
    ///
    /// # Examples
    ///
    /// ```
    /// # use {dx_runtime::prelude::*, dx_std::prelude::*};
    /// #[dx_global(block = 128)]
    /// fn normalise(x: NdSlice<f32, 2>, out: NdSplit<f32, 2, nd::BlockRows>) {
    ///     for ([r], row) in out {
    ///         let own: f32 = row.indices().map(|c| x[[r, c]]).sum();
    ///         let total = block::reduce(own, |a, b| a + b);
    ///         for (c, out) in row {
    ///             *out = x[[r, c]] / total;
    ///         }
    ///     }
    /// }
    ///
    /// # let queue = Device::open(Backend::Cpu, 0)?.queue()?;
    /// let x = queue.upload_nd([2, 2], &[1.0f32, 3.0, 2.0, 2.0])?;
    /// let mut out = queue.zeros_nd::<f32, 2>(x.shape())?;
    /// queue.launch(Launch::auto(), normalise, (&x, &mut out))?;
    /// assert_eq!(queue.download(&out)?, [0.25, 0.75, 0.5, 0.5]);
    /// # Ok::<(), dx_runtime::Error>(())
    /// ```
    BlockRows;
}
