//! How the host build gets the [`Instance`] of a kernel.

use core::any::{TypeId, type_name};
use std::boxed::Box;
use std::collections::BTreeMap;
use std::string::ToString;
use std::sync::{PoisonError, RwLock};

use dx_abi::Signature;

use super::block_row::Job;
use crate::instance::{Definition, Instance};

/// What [`Job::run`] calls.
pub type Entry = unsafe fn(&Job<'_>);

/// Gives the `&'static Instance` of a kernel.
#[doc(hidden)]
#[macro_export]
macro_rules! __dx_instance {
    (listed $kernel:ty, $path:expr, $ptx:expr) => {{
        static __DX_INSTANCE: $crate::__private::Instance =
            $crate::__private::Instance::new::<$kernel>($path, $ptx);
        &__DX_INSTANCE
    }};
    (open $kernel:ty) => {
        $crate::__private::open_instance::<$kernel>()
    };
    (is $kernel:ty, $listed:ty) => {
        ::core::any::TypeId::of::<$kernel>() == ::core::any::TypeId::of::<$listed>()
    };
}

/// Rust has no generic statics, so each open instance is made at its first use and never freed.
static OPEN: RwLock<BTreeMap<TypeId, &'static Instance>> = RwLock::new(BTreeMap::new());

/// The open instance of `K`.
#[inline]
pub fn open_instance<K: Definition>() -> &'static Instance {
    let make = |path| Instance::new::<K>(path, "");
    find_or_insert(TypeId::of::<K>(), K::PATH, type_name::<K>(), make)
}

fn find_or_insert(
    id: TypeId,
    path: &str,
    type_name: &str,
    make: fn(&'static str) -> Instance,
) -> &'static Instance {
    if let Some(known) = OPEN.read().unwrap_or_else(PoisonError::into_inner).get(&id) {
        return known;
    }
    let mut open = OPEN.write().unwrap_or_else(PoisonError::into_inner);
    if let Some(known) = open.get(&id) {
        return known;
    }
    let mut instance = make(dx_abi::open_path(path, type_name).to_string().leak());
    instance.is_ambiguous =
        open.values().any(|other| other.path == instance.path && other.line == instance.line);
    open.entry(id).or_insert(Box::leak(Box::new(instance)))
}

/// The indices in the parameter buffer of the words that hold the addresses of the first four
/// splits, packed one in each byte. It is 0 if there are no splits.
pub(super) const fn split_words(signature: &Signature) -> u32 {
    let (mut slots, mut words) = (signature.slots(), 0);
    while let [rest @ .., slot] = slots {
        if slot.kind.is_split() {
            words = words << 8 | (slot.offset / 8) as u32;
        }
        slots = rest;
    }
    words
}
