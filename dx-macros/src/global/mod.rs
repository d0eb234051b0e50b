//! `#[dx_global]`: turns a function into a handle that holds its entries.

mod coordinates;
mod options;
mod signature;

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{GenericParam, Item, ItemFn, Result, parse_quote};

use crate::embed::{self, Embedded};
use crate::{cells, floats, refuse, zips};
use options::{Instance, Options};
pub use signature::check_parameter;

pub fn expand(options: TokenStream, item: TokenStream) -> Result<TokenStream> {
    let function = match syn::parse2(item)? {
        Item::Fn(function) => function,
        other => return refuse(other, "`#[dx_global]` goes on a function"),
    };
    let ItemFn { attrs, vis, sig, block: mut body } = function;
    let types = signature::parameters(&sig)?;
    let options = Options::parse(options, &sig.generics)?;
    let is_generic = !sig.generics.params.is_empty();
    let Embedded { ptx, table } = embed::kernel(&sig.ident, is_generic)?;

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
    let names = signature::names(&sig);
    let gpu_only = cuda_only.then(|| quote!(#[cfg(target_arch = "nvptx64")]));
    cells::explain_assignments(&sig, &mut body);
    let needs_flat_launch = coordinates::needs_flat_launch(&sig, &mut body);
    // An output may be behind an alias, or in a `DxParams` struct.
    zips::check(&sig, &mut body, |ty| !matches!(ty, syn::Type::Reference(_)));
    let math_mark = options.math_mark();
    if math_mark.is_none() {
        floats::route_function(&sig, &mut body);
    }
    let math_mark = math_mark.map(|mark| {
        quote! {
            #[cfg(target_arch = "nvptx64")]
            ::dx_std::__private::#mark();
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
        let span = Span::call_site().located_at(name.span());
        quote_spanned!(span=> __dx_body #turbofish(#(#decoded),*))
    };

    let own = quote!(__DxKernel #used);
    let listed = |instance: &Instance| {
        let (arguments, suffix) = (&instance.arguments, &instance.suffix);
        quote! {
            ::dx_std::__dx_instance!(
                listed __DxKernel<#arguments>,
                ::core::concat!(::core::module_path!(), "::", #plain_name, #suffix),
                __DX_PTX
            )
        }
    };
    let instances = options.instances();
    let instance = if is_generic {
        let arguments = instances.iter().map(|instance| &instance.arguments);
        let listed = instances.iter().map(listed);
        let otherwise = match options.only_listed {
            true => quote!(::core::unreachable!("this instance is not listed")),
            false => quote!(::dx_std::__dx_instance!(open #own)),
        };
        quote! {
            #(if ::dx_std::__dx_instance!(is #own, __DxKernel<#arguments>) { #listed } else)*
            { #otherwise }
        }
    } else {
        listed(&instances[0])
    };
    let listed = instances.iter().map(|instance| format!("{plain_name}{}", instance.suffix));
    let generic_mark = is_generic.then(|| embed::generic_mark(&Vec::from_iter(listed)));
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
        #vis fn #name #declared(
            _: &'static ::dx_std::__private::MarkedDxGlobal
        ) -> #kernel<(#(#types,)*)> #bounds {
            #gpu_only
            #[inline(always)]
            #[allow(clippy::too_many_arguments)]
            #unsafety fn __dx_body #declared(#inputs) #bounds #body

            struct __DxKernel<#(#key_parameters),*>(::core::marker::PhantomData<(#(#key_types,)*)>);

            unsafe impl #declared ::dx_std::__private::Definition for #own #bounds {
                const PATH: &'static str =
                    ::core::concat!(::core::module_path!(), "::", #plain_name);
                const LINE: u32 = ::core::line!();
                const PARAMETERS: ::dx_std::__private::Parameters =
                    &[#((#names, #params::SHAPE)),*];
                const SIGNATURE: &'static ::dx_std::__private::Signature =
                    &::dx_std::__private::Signature::of(Self::PARAMETERS);
                const BLOCK: ::core::option::Option<::dx_std::Dim3> = { #block };
                const REGISTERS: u32 = { #registers };
                const IS_UNSAFE: bool = #is_unsafe;
                const CUDA_ONLY: bool = #cuda_only;
                const NEEDS_FLAT_LAUNCH: bool = #needs_flat_launch;
                // dx-build sets it, as the kernel's crate cannot see its own `opt-level`.
                const OPTIMISED: bool = ::core::option_env!("DX_OPTIMISED").is_some();

                #[inline(always)]
                unsafe fn call(#cursor: &::dx_std::__private::Cursor) {
                    #math_mark
                    #gpu_only
                    unsafe { #call };
                }
            }

            #[cfg(not(target_arch = "nvptx64"))]
            #[allow(dead_code)]
            static __DX_PTX: &str = #ptx;
            #table
            #generic_mark

            let __dx_instance = #instance;
            unsafe { #kernel::__new(__dx_instance) }
        }
    })
}
