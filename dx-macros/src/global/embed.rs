//! Finding the PTX that dx-build made for a kernel.

use std::env;
use std::path::Path;

use proc_macro2::TokenStream;
use quote::quote;
use syn::ext::IdentExt;
use syn::{Ident, Result};

use crate::refuse;

/// An expression for the text of the PTX, which is empty when no GPU backend is on.
pub fn ptx(kernel: &Ident) -> Result<TokenStream> {
    // Cargo sets the first for binaries and examples, the second for tests and benchmarks.
    if ["CARGO_BIN_NAME", "CARGO_TARGET_TMPDIR"].iter().any(|name| env::var_os(name).is_some()) {
        let why =
            "only a package's library is compiled for the GPU; move this kernel to src/lib.rs";
        return refuse(kernel, why);
    }
    let Ok(folder) = env::var("DX_PTX_DIR") else {
        let why = "this package has no dx build script; add dx-build to `[build-dependencies]`, \
                   and a build.rs with `fn main() { dx_build::build() }`";
        return refuse(kernel, why);
    };
    if folder.is_empty() {
        return Ok(quote!(""));
    }
    // A macro cannot know its module, so kernels of one name share a file.
    let file = format!("/{}.ptx", kernel.unraw().to_string().to_lowercase());
    if !Path::new(&(folder + &file)).exists() {
        let why = "this kernel is not in the GPU build; move it out of `#[dx_host]`, \
                   `#[cfg(test)]` or whichever `cfg` holds on the host alone";
        return refuse(kernel, why);
    }
    Ok(quote!(::core::include_str!(::core::concat!(::core::env!("DX_PTX_DIR"), #file))))
}
