//! Memory that the threads of a block share. See also [`address_space`](crate::address_space).

pub(crate) mod statics;

/// A `*mut T` to `N` unwritten elements of the block's shared memory: `shared_array![T; N]`.
///
/// Each place where the macro is written has one array, however often it runs.
#[macro_export]
macro_rules! shared_array {
    ($element:ty; $len:expr) => {{
        static __DX_ARRAY: $crate::__private::Shared<::core::mem::MaybeUninit<[$element; $len]>> =
            $crate::__private::Shared::new(::core::mem::MaybeUninit::uninit());
        __DX_ARRAY.as_ptr().cast::<$element>()
    }};
}

/// The start of the unwritten shared memory that `Launch::shared` asked for. Every call gives the
/// same address.
#[inline(always)]
pub fn dynamic_shared_mem<T>() -> *mut T {
    dx_std::__private::launch_shared::<T>().cast_mut()
}
