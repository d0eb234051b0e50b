//! The two families of functions on pointers, whose names spell out the type and the scope.

use dx_std::{DxAtomic, Scalar};

/// The number at `pointer`, as an atomic.
///
/// # Safety
///
/// The pointer must be aligned, and lead to a buffer or to shared memory.
#[inline(always)]
unsafe fn at<'a, T: Scalar>(pointer: *const T) -> &'a DxAtomic<T> {
    // SAFETY: passed on from the caller, and `DxAtomic` is transparent.
    unsafe { &*pointer.cast() }
}

/// Defines a function under three names, which end in `_device`, `_block` and `_system`.
macro_rules! scoped {
    (
        [$($name:tt)*]($($parameter:ident: $type:ty),*) -> $result:ty { $($body:tt)* }
    ) => {pastey::paste! {
        #[doc(hidden)]
        #[inline(always)]
        #[track_caller]
        pub unsafe fn [<$($name)* _device>]($($parameter: $type),*) -> $result {
            // SAFETY: passed on from the caller.
            #[allow(unused_unsafe)]
            unsafe { $($body)* }
        }
        #[doc(hidden)]
        pub use {
            [<$($name)* _device>] as [<$($name)* _block>],
            [<$($name)* _device>] as [<$($name)* _system>]
        };
    }};
}

/// Calls `$each!` for every operation with one operand and every type that it has.
macro_rules! for_each_update {
    ($each:ident) => {
        for_each_update!($each: u32 u32, i32 u32, f32 u32, u64 u64, i64 u64, f64 u64);
        for_each_update!(@integers $each: u32 i32 u64 i64);
    };
    ($each:ident: $($type:ident $bits:ident),*) => {$(
        $each!(add fetch_add $type $type);
        $each!(sub fetch_sub $type $type);
        $each!(exch swap $type $type);
        $each!(and fetch_and $type $bits);
        $each!(or fetch_or $type $bits);
        $each!(xor fetch_xor $type $bits);
    )*};
    (@integers $each:ident: $($type:ident)*) => {$(
        $each!(min fetch_min $type $type);
        $each!(max fetch_max $type $type);
    )*};
}

/// Atomic operations that take an `Ordering`.
///
/// | Name | Parameters | Gives |
/// |---|---|---|
/// | `atomic_fetch_OP_TYPE_SCOPE` | `ptr, ordering, value` | The old value |
/// | `atomic_compare_and_swap_TYPE_SCOPE` | `ptr, current, new, ordering` | The old value |
/// | `atomic_load_BITS_SCOPE` | `ptr, ordering` | The value |
/// | `atomic_store_BITS_SCOPE` | `ptr, ordering, value` | |
/// | `SCOPE_thread_fence` | `ordering` | |
///
/// `OP` is `add`, `sub`, `and`, `or`, `xor`, `exch`, or for integers `min` or `max`. `TYPE` is
/// `u32`, `i32`, `f32`, `u64`, `i64` or `f64`, and `BITS` is 32 or 64. `SCOPE` is `block`, `device`
/// or `system`.
///
/// # Safety
///
/// A pointer must be aligned, and lead to a writable buffer or to shared memory.
pub mod mid {
    use core::sync::atomic::Ordering;

    use super::at;
    use crate::atomic::{loaded, ordered, stored};

    macro_rules! update {
        ($op:ident $method:ident $type:ident $as:ident) => {
            scoped!([atomic_fetch_ $op _ $type](
                ptr: *mut $type, ordering: Ordering, val: $type
            ) -> $type {
                let val = $as::from_ne_bytes(val.to_ne_bytes());
                let old = ordered(ordering, || at(ptr.cast::<$as>()).$method(val));
                $type::from_ne_bytes(old.to_ne_bytes())
            });
        };
    }
    for_each_update!(update);

    macro_rules! others {
        (swaps: $($type:ident)*) => {$(
            scoped!([atomic_compare_and_swap_ $type](
                ptr: *mut $type, current: $type, new: $type, ordering: Ordering
            ) -> $type {
                ordered(ordering, || at(ptr).compare_exchange(current, new))
                    .unwrap_or_else(|old| old)
            });
        )*};
        (words: $($bits:literal $type:ident),*) => {$(
            scoped!([atomic_load_ $bits](ptr: *mut $type, ordering: Ordering) -> $type {
                loaded(ordering, || at(ptr).load())
            });
            scoped!([atomic_store_ $bits](ptr: *mut $type, ordering: Ordering, val: $type) -> () {
                stored(ordering, || at(ptr).store(val))
            });
        )*};
    }
    others!(swaps: u32 i32 f32 u64 i64 f64);
    others!(words: 32 u32, 64 u64);

    #[doc(hidden)]
    #[inline(always)]
    pub fn device_thread_fence(ordering: Ordering) {
        if ordering != Ordering::Relaxed {
            dx_std::dx_threadfence!();
        }
    }
    #[doc(hidden)]
    pub use {
        device_thread_fence as block_thread_fence, device_thread_fence as system_thread_fence,
    };
}

/// The operations of [`mid`], with the ordering in the name.
///
/// | Name | Parameters | `ORDER` |
/// |---|---|---|
/// | `atomic_fetch_OP_ORDER_TYPE_SCOPE` | `ptr, value` | `relaxed`, `volatile`, `acquire`, `release`, `acqrel` |
/// | `atomic_fetch_cas_ORDER_TYPE_SCOPE` | `ptr, current, new` | The same |
/// | `atomic_load_ORDER_BITS_SCOPE` | `ptr` | `relaxed`, `volatile`, `acquire` |
/// | `atomic_store_ORDER_BITS_SCOPE` | `ptr, value` | `relaxed`, `volatile`, `release` |
/// | `membar_SCOPE`, `fence_sc_SCOPE`, `fence_acqrel_SCOPE` | | |
///
/// # Safety
///
/// As in [`mid`].
pub mod intrinsics {
    use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};

    use super::mid;

    macro_rules! for_each_order {
        ($each:ident: $($arguments:tt)*) => {
            $each!(relaxed Relaxed $($arguments)*);
            $each!(volatile Relaxed $($arguments)*);
            $each!(acquire Acquire $($arguments)*);
            $each!(release Release $($arguments)*);
            $each!(acqrel AcqRel $($arguments)*);
        };
    }

    macro_rules! update {
        ($op:ident $method:ident $type:ident $as:ident) => {
            for_each_order!(update: $op $type,);
        };
        ($name:ident $order:ident $op:ident $type:ident,) => {
            scoped!([atomic_fetch_ $op _ $name _ $type](ptr: *mut $type, val: $type) -> $type {
                mid::[<atomic_fetch_ $op _ $type _device>](ptr, $order, val)
            });
        };
    }
    for_each_update!(update);

    macro_rules! others {
        ($name:ident $order:ident swaps $($type:ident)*) => {$(
            scoped!([atomic_fetch_cas_ $name _ $type](
                ptr: *mut $type, current: $type, new: $type
            ) -> $type {
                mid::[<atomic_compare_and_swap_ $type _device>](ptr, current, new, $order)
            });
        )*};
        (
            $bits:literal $type:ident: $($load:ident $loading:ident $store:ident $storing:ident),*
        ) => {$(
            scoped!([atomic_load_ $load _ $bits](ptr: *const $type) -> $type {
                mid::[<atomic_load_ $bits _device>](ptr.cast_mut(), $loading)
            });
            scoped!([atomic_store_ $store _ $bits](ptr: *mut $type, val: $type) -> () {
                mid::[<atomic_store_ $bits _device>](ptr, $storing, val)
            });
        )*};
        (words: $($bits:literal $type:ident),*) => {$(
            others!(
                $bits $type: relaxed Relaxed relaxed Relaxed, volatile Relaxed volatile Relaxed
            );
            others!($bits $type: acquire Acquire release Release);
        )*};
        (fences: $($name:ident)*) => {$(
            scoped!([$name]() -> () { dx_std::dx_threadfence!() });
        )*};
    }
    for_each_order!(others: swaps u32 i32 f32 u64 i64 f64);
    others!(words: 32 u32, 64 u64);
    others!(fences: membar fence_sc fence_acqrel);
}
