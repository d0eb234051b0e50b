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
    // A doc test is no part of the GPU build, so its kernels run on the CPU backend alone.
    let is_doc_test = env::var_os("UNSTABLE_RUSTDOC_TEST_PATH").is_some();
    if folder.is_empty() || is_doc_test {
        return Ok(quote!(""));
    }

    // `embed.rs` in dx-build explains these names.
    let name = kernel.unraw().to_string();
    let exists = |file: &str| Path::new(&folder).join(file).exists();
    let unique_file = format!("{}.ptx", name.to_lowercase());
    let file = if exists(&unique_file) {
        quote!(#unique_file)
    } else if exists(&format!("{}.several", name.to_lowercase())) {
        quote!(::core::module_path!(), "::", #name, "@", ::core::line!(), ".ptx")
    } else {
        let why = "this kernel is not in the GPU build; move it out of `#[dx_host]`, \
                   `#[cfg(test)]` or whichever `cfg` holds on the host alone";
        return refuse(kernel, why);
    };
    Ok(quote!(::core::include_str!(::core::concat!(::core::env!("DX_PTX_DIR"), "/", #file))))
}
