//! `#[derive(DxParams)]`.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Data, DataStruct, DeriveInput, Fields, Lifetime, Result, WherePredicate, parse_quote};

use crate::global::check_parameter;
use crate::refuse;

pub fn expand(input: DeriveInput) -> Result<TokenStream> {
    let DeriveInput { ident: name, vis, generics, data, .. } = &input;
    let Data::Struct(DataStruct { fields: Fields::Named(fields), .. }) = data else {
        return refuse(name, "`DxParams` needs a struct with named fields");
    };
    if let Some(second) = generics.lifetimes().nth(1) {
        return refuse(second, "all parameters live for the launch; use one lifetime for them");
    }
    let fields: Vec<_> = fields.named.iter().collect();
    let names: Vec<_> = fields.iter().map(|field| &field.ident).collect();
    let labels = names.iter().copied().flatten().map(|name| name.unraw().to_string());
    let types: Vec<_> = fields.iter().map(|field| &field.ty).collect();
    types.iter().try_for_each(|ty| check_parameter(ty, true))?;

    let mut kernel_side = generics.clone();
    let launch: Lifetime = match generics.lifetimes().next() {
        Some(own) => own.lifetime.clone(),
        None => {
            kernel_side.params.insert(0, parse_quote!('launch));
            parse_quote!('launch)
        }
    };
    // Each field says what it needs of a type parameter: `Pod` for a cell, and else `DxData`.
    if generics.type_params().next().is_some() {
        let bounds = types
            .iter()
            .map(|ty| -> WherePredicate { parse_quote!(#ty: ::dx_std::__private::Param<#launch>) });
        kernel_side.make_where_clause().predicates.extend(bounds);
    }
    let params: Vec<_> = types
        .iter()
        .map(|ty| quote_spanned!(ty.span()=> <#ty as ::dx_std::__private::Param<#launch>>))
        .collect();

    let args_name = format_ident!("{name}Args");
    let holders: Vec<_> = (0..fields.len()).map(|i| format_ident!("Arg{i}")).collect();
    let mut host_side = generics.clone();
    for (holder, ty) in holders.iter().zip(&types) {
        host_side.params.push(parse_quote!(#holder: ::dx_std::Arg<#ty>));
    }
    let args_doc = format!("The host's arguments for a [`{name}`] parameter.");
    let args_fields = fields.iter().zip(&holders).map(|(field, holder)| {
        let syn::Field { vis, ident, .. } = field;
        let docs = field.attrs.iter().filter(|attribute| attribute.path().is_ident("doc"));
        quote!(#(#docs)* #vis #ident: #holder)
    });

    let (_, arguments, bounds) = generics.split_for_impl();
    let (kernel_generics, _, kernel_bounds) = kernel_side.split_for_impl();
    let host_generics = host_side.split_for_impl().0;
    Ok(quote! {
        #[automatically_derived]
        unsafe impl #kernel_generics ::dx_std::__private::Param<#launch>
            for #name #arguments #kernel_bounds
        {
            const SHAPE: ::dx_std::__private::Shape =
                ::dx_std::__private::Shape::Group(&[#((#labels, #params::SHAPE)),*]);

            #[inline(always)]
            unsafe fn decode(__cursor: &#launch ::dx_std::__private::Cursor) -> Self {
                unsafe { Self { #(#names: #params::decode(__cursor)),* } }
            }
        }

        #[doc = #args_doc]
        #[allow(dead_code)]
        #vis struct #args_name<#(#holders),*> { #(#args_fields),* }

        #[automatically_derived]
        unsafe impl #host_generics ::dx_std::Arg<#name #arguments>
            for #args_name<#(#holders),*> #bounds
        {
            #[inline]
            fn __encode(&self, __sink: &mut impl ::dx_std::__private::Sink) {
                #(::dx_std::Arg::<#types>::__encode(&self.#names, __sink);)*
            }
        }
    })
}
