//! Typed handles to kernels.

use core::fmt;
use core::marker::PhantomData;

use crate::instance::Instance;

/// The one parameter of the function that `#[dx_global]` leaves in place of a kernel. Its `'static`
/// borrow fills in the kernel's elided lifetimes, and its name shows in rustc's error when a plain
/// function is launched.
#[non_exhaustive]
pub struct MarkedDxGlobal;

macro_rules! handle {
    ($(#[$doc:meta])* $name:ident, $(#[$into_doc:meta])* $into:ident, $sealed:ident) => {
        $(#[$doc])*
        pub struct $name<P>(&'static Instance, PhantomData<fn(P) -> P>);

        impl<P> $name<P> {
            /// The handle of a `#[dx_global]` function, to store or to choose at run time.
            #[inline]
            pub fn of(kernel: impl $into<P>) -> Self {
                kernel.__kernel()
            }

            /// # Safety
            ///
            /// The kernel's parameters must be `P`.
            #[doc(hidden)]
            #[inline]
            pub unsafe fn __new(instance: &'static Instance) -> Self {
                Self(instance, PhantomData)
            }

            #[doc(hidden)]
            #[inline]
            pub fn __instance(self) -> &'static Instance {
                self.0
            }
        }

        impl<P> Clone for $name<P> {
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<P> Copy for $name<P> {}

        impl<P> fmt::Debug for $name<P> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_tuple(stringify!($name)).field(&self.0.path).finish()
            }
        }

        $(#[$into_doc])*
        pub trait $into<P>: $sealed<P> {}

        pub trait $sealed<P> {
            #[doc(hidden)]
            fn __kernel(self) -> $name<P>;
        }

        impl<P> $into<P> for $name<P> {}

        impl<P> $sealed<P> for $name<P> {
            #[inline]
            fn __kernel(self) -> Self {
                self
            }
        }

        #[diagnostic::do_not_recommend]
        impl<P, F: FnOnce(&'static MarkedDxGlobal) -> $name<P>> $into<P> for F {}

        impl<P, F: FnOnce(&'static MarkedDxGlobal) -> $name<P>> $sealed<P> for F {
            #[inline]
            fn __kernel(self) -> $name<P> {
                self(&MarkedDxGlobal)
            }
        }
    };
}

handle! {
    /// A kernel that takes the tuple of parameters `P`.
    ///
    /// A `#[dx_global]` function can be launched by its name, so a handle is only needed to pass
    /// a kernel around. Write the lifetimes in `P` as `'static`.
    ///
    /// # Examples
    ///
    /// ```
    /// # use {dx_runtime::prelude::*, dx_std::prelude::*};
    /// #[dx_global]
    /// fn increment(x: Split<i32>) {
    ///     x.into_iter().for_each(|(_, x)| *x += 1);
    /// }
    ///
    /// #[dx_global]
    /// fn negate(x: Split<i32>) {
    ///     x.into_iter().for_each(|(_, x)| *x = -*x);
    /// }
    ///
    /// # let queue = Device::open(Backend::Cpu, 0)?.queue()?;
    /// let steps: [Kernel<(Split<'static, i32>,)>; 2] =
    ///     [Kernel::of(increment), Kernel::of(negate)];
    /// let mut x = queue.upload(&[1, 2])?;
    /// for step in steps {
    ///     queue.launch(Launch::auto(), step, (&mut x,))?;
    /// }
    /// assert_eq!(queue.download(&x)?, [-2, -3]);
    /// # Ok::<(), dx_runtime::Error>(())
    /// ```
    Kernel,
    /// A `#[dx_global]` function or a [`Kernel`]. The trait is sealed.
    #[diagnostic::on_unimplemented(
        message = "`{Self}` is not a safe kernel",
        note = "put `#[dx_global]` on the function; launch an `unsafe fn` kernel with \
                `launch_unsafe`"
    )]
    IntoKernel,
    SealedKernel
}

handle! {
    /// A kernel that is an `unsafe fn`, which only `launch_unsafe` takes.
    ///
    /// # Examples
    ///
    /// ```
    /// # use {dx_runtime::prelude::*, dx_std::prelude::*};
    /// #[dx_global]
    /// unsafe fn store(to: *mut u32) {
    ///     // SAFETY: the launch has one thread, and passes one element.
    ///     unsafe { to.write(7) }
    /// }
    ///
    /// # let queue = Device::open(Backend::Cpu, 0)?.queue()?;
    /// let (kernel, mut x) = (dx_std::UnsafeKernel::of(store), queue.zeros::<u32>(1)?);
    /// // SAFETY: as the kernel asks.
    /// unsafe { queue.launch_unsafe(Launch::new(1, 1), kernel, (&mut x,)) }?;
    /// assert_eq!(queue.download(&x)?, [7]);
    /// # Ok::<(), dx_runtime::Error>(())
    /// ```
    UnsafeKernel,
    /// An `unsafe` `#[dx_global]` function or an [`UnsafeKernel`]. The trait is sealed.
    #[diagnostic::on_unimplemented(
        message = "`{Self}` is not an `unsafe` kernel",
        note = "put `#[dx_global]` on the function; launch a safe kernel with `launch`"
    )]
    IntoUnsafeKernel,
    SealedUnsafeKernel
}
