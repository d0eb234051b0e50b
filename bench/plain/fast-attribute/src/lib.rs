//! Lets dx-bench-plain compile its kernels a second time, with `fast_math`.

use proc_macro::TokenStream;

/// dx's attribute of this name, with `fast_math` ahead of the other options.
#[proc_macro_attribute]
pub fn dx_global(options: TokenStream, kernel: TokenStream) -> TokenStream {
    let attribute = format!("#[::dx_std::prelude::dx_global(fast_math, {options})]");
    let attribute: TokenStream = attribute.parse().expect("the options were tokens before");
    attribute.into_iter().chain(kernel).collect()
}
