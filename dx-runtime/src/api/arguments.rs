//! Which kernel parameters a buffer or view may be passed for.

use dx_std::__private::Sink;
use dx_std::{Arg, DxAtomic, DxCell, DxData, Pod, Scalar, Split};

use super::view::{Sealed, readers, writers};
use crate::kernel::arguments::address;
use crate::{Buffer, View, ViewMut};

// These are not `do_not_recommend`: with no `Arg` to suggest, rustc would list every tuple of
// `Args`.
macro_rules! argument {
    ($type:ty, $access:ident: $($parameter:ty, $bound:ident $(, $len:ident)?;)*) => {$(
        // SAFETY: it writes what the parameter reads, from a borrow that allows its access.
        unsafe impl<T: $bound> Arg<$parameter> for $type {
            #[inline]
            fn __encode(&self, sink: &mut impl Sink) {
                let view = self.__view();
                address(view.$access(), sink);
                $(sink.value(view.$len());)?
            }
        }
    )*};
}

macro_rules! to_read {
    ($($type:ty),*) => {$(
        argument! { $type, reading:
            &[T], DxData, len;
            *const T, DxData;
        }
    )*};
}

macro_rules! to_write {
    ($($type:ty),*) => {$(
        argument! { $type, writing:
            Split<'_, T>, DxData, len;
            &[DxCell<T>], Pod, len;
            &[DxAtomic<T>], Scalar, len;
            *mut T, DxData;
        }
    )*};
}

readers!(to_read);
writers!(to_write);
