//! The macros of dx-cuda-std, which are dx's own behind Rust-CUDA's names.

mod body;
mod kernel;
mod statics;

use proc_macro2::{Group, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::{ItemFn, Result, parse_quote};

use crate::{floats, refuse};
pub use kernel::expand as kernel;
pub use statics::expand as address_space;

pub fn gpu_only(options: TokenStream, item: TokenStream) -> Result<TokenStream> {
    if !options.is_empty() {
        return refuse(options, "`#[gpu_only]` takes no options");
    }
    let mut function: ItemFn = syn::parse2(item)?;
    let has_asm = body::has_asm(&function.block);
    *function.block = body::adapt(&function.block)?;
    floats::route_function(&function.sig, &mut function.block);
    *function.block = syn::parse2(rerouted(function.block.to_token_stream()))?;
    if !has_asm {
        return Ok(quote!(#function));
    }
    let name = &function.sig.ident;
    let why = format!("`{name}` holds inline PTX, which the CPU backend cannot run; use a GPU");
    let on_host = ItemFn { block: parse_quote!({ ::core::panic!(#why) }), ..function.clone() };
    Ok(quote! {
        #[cfg(target_arch = "nvptx64")]
        #function
        #[cfg(not(target_arch = "nvptx64"))]
        #[allow(unused_variables, unused_mut)]
        #on_host
    })
}

/// Turns each `::dx_std` into a path through `cuda_std`, the one crate that the user can name.
pub fn rerouted(tokens: TokenStream) -> TokenStream {
    let mut out = Vec::new();
    for token in tokens {
        match token {
            TokenTree::Group(group) => out.push(with_stream(&group, rerouted(group.stream()))),
            TokenTree::Ident(name)
                if name == "dx_std" && ends_in_path(&out) && !is_rerouted(&out) =>
            {
                out.extend(quote_spanned!(name.span()=> cuda_std::__private::dx_std));
            }
            other => out.push(other),
        }
    }
    out.into_iter().collect()
}

/// Whether the last tokens are `__private::`. A macro in a kernel's body gets paths that the
/// kernel's own macro has rerouted.
fn is_rerouted(tokens: &[TokenTree]) -> bool {
    matches!(tokens, [.., module, _, _] if is_word(module, "__private"))
}

/// A group with the delimiter and span of `group`, around other tokens.
fn with_stream(group: &Group, tokens: TokenStream) -> TokenTree {
    let mut copy = Group::new(group.delimiter(), tokens);
    copy.set_span(group.span());
    copy.into()
}

fn is_punct(token: &TokenTree, wanted: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == wanted)
}

fn is_word(token: &TokenTree, wanted: &str) -> bool {
    matches!(token, TokenTree::Ident(word) if word == wanted)
}

/// Whether the last tokens are `::`.
fn ends_in_path(tokens: &[TokenTree]) -> bool {
    matches!(tokens, [.., first, second] if is_punct(first, ':') && is_punct(second, ':'))
}
