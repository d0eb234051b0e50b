//! The host's record of a kernel.

use core::sync::atomic::AtomicUsize;
use std::string::String;
use std::vec::Vec;

use dx_abi::{Kind, Signature};

use super::strip::Job;
use crate::Dim3;

/// What [`Job::run`] calls.
pub type Entry = unsafe fn(&Job<'_>);

/// One instance of a kernel, as the runtime sees it.
pub struct Instance {
    pub path: &'static str,
    /// With the path, it finds the kernel in `ptx`.
    pub line: u32,
    pub signature: &'static Signature,
    /// A line `name:type` for each slot after the header's.
    pub description: &'static [u8],
    pub is_unsafe: bool,
    pub block: Option<Dim3>,
    /// Missing for a `cuda_only` kernel.
    pub entry: Option<Entry>,
    /// PTX modules among which is this instance's. It is empty with no GPU backend on.
    pub ptx: &'static str,
    /// The runtime's number for it; 0 until its first launch.
    pub number: AtomicUsize,
}

impl Instance {
    /// The name and the type text of each slot after the header's.
    pub fn parameters(&self) -> Vec<(String, String)> {
        let text = String::from_utf8_lossy(self.description);
        let pairs = text.lines().filter_map(|line| line.split_once(':'));
        pairs.map(|(name, ty)| (name.into(), ty.into())).collect()
    }
}

/// Declares one instance of a kernel, and gives its `&'static Instance`.
#[doc(hidden)]
#[macro_export]
macro_rules! __dx_instance {
    ($path:expr, $parameters:expr, $is_unsafe:expr, $block:expr, $registers:expr, $cuda_only:tt, $ptx:expr, $call:expr) => {{
        // Only the GPU build uses it, but any build should check it.
        const _: u32 = $registers;
        const __DX_PARAMETERS: $crate::__private::Parameters = $parameters;
        const __DX_SIGNATURE: &$crate::__private::Signature =
            &$crate::__private::Signature::of(__DX_PARAMETERS);
        static __DX_INSTANCE: $crate::__private::Instance = $crate::__private::Instance {
            path: $path,
            line: ::core::line!(),
            signature: __DX_SIGNATURE,
            description: $crate::__dx_describe!(__DX_PARAMETERS),
            is_unsafe: $is_unsafe,
            block: $block,
        entry: $crate::__dx_instance!(@entry $cuda_only $block, $call),
            ptx: $ptx,
            number: ::core::sync::atomic::AtomicUsize::new(0),
        };
        &__DX_INSTANCE
    }};
    (@entry true $block:expr, $call:expr) => {
        ::core::option::Option::None
    };
    (@entry false $block:expr, $call:expr) => {
        // SAFETY: the runtime passes a block that matches the signature, and obeys `$block`.
        ::core::option::Option::Some(|job| unsafe {
            $crate::__private::run::<
                { __DX_SIGNATURE.words() },
                { $crate::__private::split_words(__DX_SIGNATURE) },
                // dx-build sets it, as the kernel's crate cannot see its own `opt-level`.
                { ::core::option_env!("DX_OPTIMISED").is_some() },
            >(
                job,
                #[inline(always)]
                || const { $block },
                $call,
            )
        })
    };
}

/// The words that hold the addresses of the first four `Split`s and `Split2`s, one in each byte.
/// It is 0 if there are none.
pub const fn split_words(signature: &Signature) -> u32 {
    let (mut slots, mut words) = (signature.slots(), 0);
    while let [rest @ .., slot] = slots {
        if matches!(slot.kind, Kind::Split | Kind::Split2) {
            words = words << 8 | (slot.offset / 8) as u32;
        }
        slots = rest;
    }
    words
}
