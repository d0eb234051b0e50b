//! Leaving items out of the GPU build.

/// Leaves the items inside out of the GPU build.
///
/// It is `#[dx_host]` for what an attribute cannot mark, such as a module in a file of its own.
/// Write it with its path, because the prelude gives this name to the attribute.
///
/// ```
/// dx_std::dx_host! {
///     extern crate std;
///     use std::vec::Vec;
/// }
/// ```
#[macro_export]
macro_rules! dx_host {
    ($($item:item)*) => {
        $(#[cfg(not(target_arch = "nvptx64"))] $item)*
    };
}
