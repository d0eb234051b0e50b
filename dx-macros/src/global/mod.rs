//! `#[dx_global]`: turns a function into a handle that holds its entries.

mod embed;
mod options;
mod signature;

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{GenericParam, Item, ItemFn, Result, parse_quote};

use crate::refuse;
use options::Options;
pub use signature::check_parameter;

pub fn expand(options: TokenStream, item: TokenStream) -> Result<TokenStream> {
    let function = match syn::parse2(item)? {
        Item::Fn(function) => function,
        other => return refuse(other, "`#[dx_global]` goes on a function"),
    };
    let ItemFn { attrs, vis, sig, block: body } = &function;
    let types = signature::parameters(sig)?;
    let options = Options::parse(options, &sig.generics)?;
    let ptx = embed::ptx(&sig.ident)?;

    let (name, inputs, unsafety) = (&sig.ident, &sig.inputs, &sig.unsafety);
    let plain_name = name.unraw().to_string();
    let mut generics = sig.generics.clone();
    for parameter in generics.type_params_mut() {
        parameter.bounds.push(parse_quote!('static));
    }
    let (declared, used, bounds) = generics.split_for_impl();
    let attrs = attrs.iter().filter(|attribute| !attribute.path().is_ident("inline"));
    let attrs =
        attrs.map(|attribute| syn::Attribute { style: syn::AttrStyle::Outer, ..attribute.clone() });
    let kernel = match unsafety {
        Some(_) => quote!(::dx_std::UnsafeKernel),
        None => quote!(::dx_std::Kernel),
    };

    let (cuda_only, is_unsafe) = (options.cuda_only, unsafety.is_some());
    let names = signature::names(sig);
    let gpu_only = cuda_only.then(|| quote!(#[cfg(target_arch = "nvptx64")]));
    let fast_math = options.fast_math.then(|| {
        quote! {
            #[cfg(target_arch = "nvptx64")]
            ::dx_std::__private::allow_fast_math();
        }
    });
    let (block, registers) = (options.block(), options.registers());
    let params: Vec<_> = types
        .iter()
        .map(|ty| quote_spanned!(ty.span()=> <#ty as ::dx_std::__private::Param<'_>>))
        .collect();
    // Each parameter borrows from the cursor, so a `'static` behind an alias is an error. That
    // error shows this name.
    let cursor = quote!(__dx_buffers_are_only_borrowed_for_the_launch);
    let decoded = params.iter().zip(&types).map(|(param, ty)| {
        quote_spanned!(Span::call_site().located_at(ty.span())=> #param::decode(#cursor))
    });
    let call = {
        let turbofish = used.as_turbofish();
        quote_spanned!(Span::call_site().located_at(name.span())=> __dx_body #turbofish(#(#decoded),*))
    };

    let instances = options.instances().into_iter().map(|instance| {
        let (arguments, suffix) = (&instance.arguments, &instance.suffix);
        quote! {
            if ::core::any::TypeId::of::<__DxKey #used>() == ::core::any::TypeId::of::<__DxKey<#arguments>>() {
                ::dx_std::__private::Handle::Listed(::dx_std::__dx_instance!(
                    ::core::concat!(::core::module_path!(), "::", #plain_name, #suffix),
                    __dx_parameters::<#arguments>(),
                    #is_unsafe,
                    __dx_block::<#arguments>(),
                    __dx_registers::<#arguments>(),
                    #cuda_only,
                    __DX_PTX,
                    #[inline(always)]
                    |__dx_cursor| __dx_call::<#arguments>(__dx_cursor)
                ))
            } else
        }
    });
    let key_parameters = generics.params.iter().map(|parameter| match parameter {
        GenericParam::Const(syn::ConstParam { ident, ty, .. }) => quote!(const #ident: #ty),
        GenericParam::Type(syn::TypeParam { ident, .. }) => quote!(#ident),
        GenericParam::Lifetime(_) => quote!(),
    });
    let key_types = generics.type_params().map(|parameter| &parameter.ident);

    Ok(quote! {
        #(#attrs)*
        #[inline]
        #[allow(unknown_lints, mismatched_lifetime_syntaxes, clippy::type_complexity)]
        #vis fn #name #declared(_: &'static ::dx_std::__private::MarkedDxGlobal) -> #kernel<(#(#types,)*)> #bounds {
            #gpu_only
            #[inline(always)]
            #[allow(clippy::too_many_arguments)]
            #unsafety fn __dx_body #declared(#inputs) #bounds #body

            #gpu_only
            #[inline(always)]
            unsafe fn __dx_call #declared(#cursor: &::dx_std::__private::Cursor) #bounds {
                #fast_math
                unsafe { #call }
            }

            const fn __dx_parameters #declared() -> ::dx_std::__private::Parameters #bounds {
                &[#((#names, #params::SHAPE)),*]
            }
            const fn __dx_block #declared() -> ::core::option::Option<::dx_std::Dim3> #bounds {
                #block
            }
            const fn __dx_registers #declared() -> u32 #bounds {
                #registers
            }
            struct __DxKey<#(#key_parameters),*>(::core::marker::PhantomData<(#(#key_types,)*)>);
            #[cfg(not(target_arch = "nvptx64"))]
            static __DX_PTX: &str = #ptx;

            let __dx_handle = #(#instances)* {
                ::dx_std::__private::Handle::Unlisted {
                    path: ::core::concat!(::core::module_path!(), "::", #plain_name),
                    arguments: ::core::any::type_name::<__DxKey #used>(),
                }
            };
            unsafe { #kernel::__new(__dx_handle) }
        }
    })
}
