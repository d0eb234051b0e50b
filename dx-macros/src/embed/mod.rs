//! Getting the PTX of a crate's kernels into the program.
//!
//! The build script compiles a package's library for the GPU. It cannot know which other targets
//! cargo will build, so the first macro in such a target has dx-build compile it, from inside
//! rustc. `cargo run` then spends nothing on tests and examples, and `cargo check` nothing at all.

mod host;
mod target;

use std::path::{Path, PathBuf};
use std::{env, fs};

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::{Error, Ident, Result};

use crate::refuse;
use host::{Crate, Host};

/// What `#[dx_global]` adds to a kernel.
pub struct Embedded {
    /// An expression for the kernel's own PTX. An empty text sends the runtime to the table.
    pub ptx: TokenStream,
    /// Items that add the whole crate's PTX to the program's table, or that report why they cannot.
    pub table: TokenStream,
}

/// Finds or builds the PTX of the kernel `name`.
pub fn kernel(name: &Ident, is_generic: bool) -> Result<Embedded> {
    let span = name.span();
    let in_table = |table| Ok(Embedded { ptx: quote!(""), table });
    let Some((folder, host)) = gpu_build(span)? else { return in_table(quote!()) };
    let from_library = |file| {
        let library = target::library(host);
        let ptx = if library.has_ptx() { quote!("") } else { file };
        Embedded { ptx, table: library.required(span) }
    };
    match (host.kind, library_file(&folder, name)) {
        (Crate::Library, Some(file)) => Ok(from_library(file)),
        // The library's kernels must work in its tests even if those cannot compile for the GPU.
        (Crate::UnitTests, Some(file)) if !target::whole_crate(host).has_ptx() => {
            let Embedded { ptx, table } = from_library(file);
            let failure = target::whole_crate(host).optional();
            Ok(Embedded { ptx, table: quote!(#table #failure) })
        }
        _ if is_generic => in_table(open_instances(span)?),
        (Crate::UnitTests | Crate::Other, _) => in_table(target::whole_crate(host).required(span)),
        (Crate::Library, None) => {
            let why = "this kernel is not in the GPU build; move it out of `#[dx_host]`, or \
                       whichever `cfg` holds on the host alone";
            refuse(name, library_failure(&folder).as_deref().unwrap_or(why))
        }
    }
}

/// Items that add the PTX of this crate's open instances to the program's table.
pub fn open_instances(span: Span) -> Result<TokenStream> {
    let Some((folder, host)) = gpu_build(span)? else { return Ok(quote!()) };
    Ok(match host.kind {
        Crate::Library if let Some(why) = library_failure(&folder) => {
            return Err(Error::new(span, why));
        }
        Crate::Library => target::library(host).required(span),
        Crate::UnitTests => {
            let tests = target::whole_crate(host);
            let mut items = tests.optional();
            if !tests.has_ptx() && library_failure(&folder).is_none() {
                items.extend(target::library(host).required(span));
            }
            items
        }
        Crate::Other => target::whole_crate(host).required(span),
    })
}

/// An item by whose name `generics.rs` in dx-build knows that other crates may make instances of
/// this code. `listed` has a text such as `shift<f32>` for each instance in a kernel's list.
pub fn generic_mark(listed: &[String]) -> TokenStream {
    let spelt = |text: &String| {
        text.replace('<', "_DX_OF_").replace(|c: char| !c.is_alphanumeric() && c != '_', "")
    };
    let listed = Vec::from_iter(listed.iter().map(spelt)).join("_DX_AND_");
    let mark = format_ident!("__DX_GENERIC_{listed}_DX_END");
    quote! {
        #[cfg(target_arch = "nvptx64")]
        #[allow(dead_code, non_upper_case_globals)]
        static #mark: () = ();
    }
}

/// The folder of the library's PTX and the current compilation, if that needs any PTX.
fn gpu_build(span: Span) -> Result<Option<(PathBuf, &'static Host)>> {
    let Ok(folder) = env::var("DX_PTX_DIR") else {
        let why = "this package has no dx build script; run `cargo dx init`, or add dx-build to \
                   `[build-dependencies]`, and a build.rs with `fn main() { dx_build::build() }`";
        return Err(Error::new(span, why));
    };
    // A doc test is no part of the GPU build, so its kernels run on the CPU backend alone.
    let is_doc_test = env::var_os("UNSTABLE_RUSTDOC_TEST_PATH").is_some();
    if folder.is_empty() || is_doc_test {
        return Ok(None);
    }
    Ok(Some((folder.into(), Host::get())))
}

/// An expression for the PTX that the library's build has under this name. `embed.rs` in dx-build
/// explains the files.
fn library_file(folder: &Path, kernel: &Ident) -> Option<TokenStream> {
    let name = kernel.unraw().to_string();
    let unique_file = format!("{}.ptx", name.to_lowercase());
    let file = if folder.join(&unique_file).exists() {
        quote!(#unique_file)
    } else if folder.join(format!("{}.several", name.to_lowercase())).exists() {
        quote!(::core::module_path!(), "::", #name, "@", ::core::line!(), ".ptx")
    } else {
        return None;
    };
    Some(quote!(::core::include_str!(::core::concat!(::core::env!("DX_PTX_DIR"), "/", #file))))
}

/// The report of the library's failed GPU build, if there is one. dx-build tolerates such a failure
/// if it sees no macro of dx in the library, and it cannot see one that another macro writes.
fn library_failure(folder: &Path) -> Option<String> {
    fs::read_to_string(folder.join("failure")).ok()
}

/// An error that rustc reports only once the crate has type-checked. A mistake in the source fails
/// the GPU build too, and rustc's own report of it should stand alone.
fn late_error(span: Span, message: &str) -> TokenStream {
    quote_spanned! {span=>
        const _: () = {
            fn gpu_build<T>() {
                const { ::core::panic!("{}", #message) }
            }
            #[used]
            static __DX_FAILURE: fn() = gpu_build::<()>;
        };
    }
}
