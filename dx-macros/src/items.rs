//! The attributes that only adjust the item under them.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Item, Result, StaticMutability};

use crate::{cells, floats, refuse, zips};

pub fn device(options: TokenStream, item: TokenStream) -> Result<TokenStream> {
    let only = match options.to_string().as_str() {
        "" => quote!(),
        "cuda_only" => quote!(#[cfg(target_arch = "nvptx64")]),
        _ => return refuse(options, "write `#[dx_device]` or `#[dx_device(cuda_only)]`"),
    };
    let mut function = match syn::parse2(item)? {
        Item::Fn(function) => function,
        other => {
            return refuse(other, "`#[dx_device]` goes on a function; other items need no mark");
        }
    };
    cells::explain_assignments(&function.sig, &mut function.block);
    zips::check(&function.sig, &mut function.block, |ty| zips::names_output(ty.to_token_stream()));
    floats::route_function(&function.sig, &mut function.block);
    let has_inline = function.attrs.iter().any(|attribute| attribute.path().is_ident("inline"));
    let inline = (!has_inline).then(|| quote!(#[inline(always)] #[allow(clippy::inline_always)]));
    Ok(quote!(#only #inline #function))
}

pub fn host(options: TokenStream, item: TokenStream) -> Result<TokenStream> {
    if !options.is_empty() {
        return refuse(options, "`#[dx_host]` takes no options");
    }
    Ok(quote!(#[cfg(not(target_arch = "nvptx64"))] #item))
}

pub fn constant(options: TokenStream, item: TokenStream) -> Result<TokenStream> {
    if !options.is_empty() {
        return refuse(options, "`#[dx_constant]` takes no options");
    }
    let item = match syn::parse2(item)? {
        Item::Static(item) => item,
        other => return refuse(other, "`#[dx_constant]` goes on a `static`"),
    };
    if let StaticMutability::Mut(token) = item.mutability {
        return refuse(token, "constant memory cannot change; pass the data as a kernel parameter");
    }
    let ty = &item.ty;
    let check = quote_spanned!(ty.span()=> device_data::<#ty>());
    // dx-build looks for this section in the LLVM IR.
    Ok(quote! {
        #[cfg_attr(target_arch = "nvptx64", unsafe(link_section = ".dx_constant"))]
        #item
        const _: () = {
            const fn device_data<T: ::dx_std::DxData>() {}
            #check
        };
    })
}
