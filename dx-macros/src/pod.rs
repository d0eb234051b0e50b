//! `#[derive(Pod)]`.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Attribute, Data, DeriveInput, Meta, Result, Token, parse_quote};

use crate::refuse;

pub fn expand(mut input: DeriveInput) -> Result<TokenStream> {
    let name = &input.ident;
    let Data::Struct(data) = &input.data else {
        return refuse(name, "only a struct can be `Pod`; derive `DxData` for an enum");
    };
    check_layout(&input)?;

    for parameter in input.generics.type_params_mut() {
        parameter.bounds.push(parse_quote!(::dx_std::Pod));
    }
    let (generics, arguments, bounds) = input.generics.split_for_impl();
    let moves = data.fields.iter().zip(data.fields.members()).map(|(field, member)| {
        let ty = &field.ty;
        let function = quote_spanned!(ty.span()=> <#ty as ::dx_std::Pod>::__move);
        quote!(#function(&raw const (*__from).#member, &raw mut (*__to).#member, __mover);)
    });
    let fields = data.fields.iter().zip(data.fields.members()).map(|(field, member)| {
        let ty = &field.ty;
        let structure = quote_spanned!(ty.span()=> <#ty as ::dx_std::Pod>::__STRUCTURE);
        quote!((::core::mem::offset_of!(Self, #member), #structure))
    });
    Ok(quote! {
        #[automatically_derived]
        unsafe impl #generics ::dx_std::Pod for #name #arguments #bounds {
            const __STRUCTURE: &'static ::dx_std::__private::Structure =
                &::dx_std::__private::Structure::fields::<Self>(const { &[#(#fields),*] });

            #[inline(always)]
            unsafe fn __move(
                __from: *const Self,
                __to: *mut Self,
                __mover: &impl ::dx_std::__private::Mover,
            ) {
                unsafe { #(#moves)* }
            }
        }
    })
}

fn check_layout(input: &DeriveInput) -> Result<()> {
    let is_fixed = |hint: &Meta| hint.path().is_ident("C") || hint.path().is_ident("transparent");
    if !repr_hints(&input.attrs)?.iter().any(is_fixed) {
        let why = "add `#[repr(C)]`, so that the struct has one layout on the host and the device";
        return refuse(&input.ident, why);
    }
    Ok(())
}

/// What a type's `repr` attributes list. It refuses `packed`.
pub fn repr_hints(attributes: &[Attribute]) -> Result<Vec<Meta>> {
    let mut hints = Vec::new();
    for attribute in attributes.iter().filter(|attribute| attribute.path().is_ident("repr")) {
        hints.extend(attribute.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated)?);
    }
    match hints.iter().find(|hint| hint.path().is_ident("packed")) {
        Some(hint) => refuse(hint, "a GPU cannot read unaligned fields; remove `packed`"),
        None => Ok(hints),
    }
}
