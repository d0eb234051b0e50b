//! `#[derive(DxData)]`.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Data, DataEnum, DeriveInput, Fields, Meta, Result, Type, Variant, parse_quote};

use crate::pod::repr_hints;
use crate::refuse;

pub fn expand(mut input: DeriveInput) -> Result<TokenStream> {
    let (name, hints) = (&input.ident, repr_hints(&input.attrs)?);
    if let Some(lifetime) = input.generics.lifetimes().next() {
        let why = "device memory cannot hold a reference; store an index into another buffer, or \
                   derive `DxParams` for a struct of slices";
        return refuse(lifetime, why);
    }
    let (structure, sample) = match &input.data {
        Data::Struct(data) => {
            (struct_structure(&data.fields), construct(quote!(Self), &data.fields))
        }
        Data::Enum(data) => match data.variants.first() {
            Some(first) => (enum_structure(data, &hints), variant_sample(first)),
            None => return refuse(name, "an enum with no variants has no value to store"),
        },
        Data::Union(_) => return refuse(name, "a union cannot be `DxData`; use an enum"),
    };

    for parameter in input.generics.type_params_mut() {
        parameter.bounds.push(parse_quote!(::dx_std::DxData));
    }
    let (generics, arguments, bounds) = input.generics.split_for_impl();
    Ok(quote! {
        #[automatically_derived]
        unsafe impl #generics ::dx_std::DxData for #name #arguments #bounds {
            const __LAYOUT: &'static ::dx_std::__private::Structure = &#structure;
            const __SAMPLE: Self = #sample;
        }
    })
}

fn struct_structure(fields: &Fields) -> TokenStream {
    let fields = fields.iter().zip(fields.members()).map(|(field, member)| {
        let structure = structure_of(&field.ty);
        quote!((::core::mem::offset_of!(Self, #member), #structure))
    });
    quote!(::dx_std::__private::Structure::fields::<Self>(const { &[#(#fields),*] }))
}

/// The enum's `Structure`. `find_tags` gets a sample of each variant, with the offsets of its
/// fields.
fn enum_structure(data: &DataEnum, hints: &[Meta]) -> TokenStream {
    let samples = data.variants.iter().map(|variant| {
        let (name, sample) = (&variant.ident, variant_sample(variant));
        let members = variant.fields.members();
        let bindings: Vec<_> = (0..variant.fields.len()).map(|i| format_ident!("__f{i}")).collect();
        let structures = variant.fields.iter().map(|field| structure_of(&field.ty));
        quote! {
            (#sample, const {
                let __sample = #sample;
                let Self::#name { #(#members: #bindings),* } = &__sample else {
                    ::core::unreachable!()
                };
                &[#((::dx_std::__private::offset_in(&__sample, #bindings), #structures)),*]
            })
        }
    });
    let declared_bytes = match declared_tag(hints) {
        Some(tag) => quote!(::core::option::Option::Some(::core::mem::size_of::<#tag>())),
        None => quote!(::core::option::Option::None),
    };
    quote! {
        ::dx_std::__private::Structure::variants::<Self>(const {
            &unsafe { ::dx_std::__private::find_tags::<Self, _>(&[#(#samples),*], #declared_bytes) }
        })
    }
}

/// The type of an enum's tag, if its `repr` gives one.
fn declared_tag(hints: &[Meta]) -> Option<TokenStream> {
    let names = || hints.iter().filter_map(|hint| hint.path().get_ident());
    match names().find(|name| name.to_string().starts_with(['u', 'i'])) {
        Some(integer) => Some(quote!(::core::primitive::#integer)),
        None => names().any(|name| name == "C").then(|| quote!(::core::ffi::c_int)),
    }
}

fn variant_sample(variant: &Variant) -> TokenStream {
    let name = &variant.ident;
    construct(quote!(Self::#name), &variant.fields)
}

fn construct(path: TokenStream, fields: &Fields) -> TokenStream {
    let (members, samples) = (fields.members(), fields.iter().map(|field| sample_of(&field.ty)));
    quote!(#path { #(#members: #samples),* })
}

// Arrays are taken apart here, since an `impl DxData for [T; N]` would overlap with that for `Pod`.
fn structure_of(ty: &Type) -> TokenStream {
    match ty {
        Type::Group(group) => structure_of(&group.elem),
        Type::Array(array) => {
            let (element, len) = (structure_of(&array.elem), &array.len);
            quote!(const { &::dx_std::__private::Structure::array::<#ty>(#element, #len) })
        }
        _ => quote_spanned!(ty.span()=> <#ty as ::dx_std::DxData>::__LAYOUT),
    }
}

fn sample_of(ty: &Type) -> TokenStream {
    match ty {
        Type::Group(group) => sample_of(&group.elem),
        Type::Array(array) => {
            let (element, len) = (sample_of(&array.elem), &array.len);
            quote!([#element; #len])
        }
        _ => quote_spanned!(ty.span()=> <#ty as ::dx_std::DxData>::__SAMPLE),
    }
}
