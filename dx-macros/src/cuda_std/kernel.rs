//! `#[kernel]`: brings a function into the shape that `#[dx_global]` takes.

use proc_macro2::{Ident, Spacing, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::{FnArg, GenericParam, Item, Pat, PatType, Result, Signature, Stmt, Type, parse_quote};

use super::{body, rerouted, with_stream};
use crate::{global, refuse};

pub fn expand(mut options: TokenStream, item: TokenStream) -> Result<TokenStream> {
    let mut function = match syn::parse2(item)? {
        Item::Fn(function) => function,
        other => return refuse(other, "`#[kernel]` goes on a function"),
    };
    if body::has_asm(&function.block) && !options.to_string().contains("cuda_only") {
        options = quote!(cuda_only, #options);
    }
    // dx names the entry and chooses its ABI.
    function.attrs.retain(|it| !it.meta.to_token_stream().into_iter().any(names_no_mangle));
    function.sig.abi = None;
    elide_lifetimes(&mut function.sig)?;

    let mut prologue: Vec<Stmt> = vec![parse_quote!(::cuda_std::__private::enter();)];
    for (position, input) in function.sig.inputs.iter_mut().enumerate() {
        if let FnArg::Typed(parameter) = input {
            prologue.extend(adapt(parameter, position)?);
            // A pointer has no length, so whoever launches the kernel must vouch for it.
            if let Type::Ptr(_) = bare(&parameter.ty) {
                function.sig.unsafety.get_or_insert_default();
            }
        }
    }
    *function.block = body::adapt(&function.block)?;
    function.block.stmts.splice(..0, prologue);

    let expanded = global::expand(options, function.into_token_stream());
    expanded.map(rerouted).map_err(|error| {
        let message = error.to_string().replace("#[dx_global", "#[kernel");
        syn::Error::new(error.span(), message)
    })
}

fn names_no_mangle(token: TokenTree) -> bool {
    matches!(&*token.to_string(), "no_mangle" | "(no_mangle)")
}

/// Every borrow of a kernel lasts for the launch, so its lifetimes need no names.
fn elide_lifetimes(signature: &mut Signature) -> Result<()> {
    fn elided(tokens: TokenStream, names: &[Ident]) -> TokenStream {
        let mut after_tick = false;
        let elide = |token: TokenTree| {
            let is_tick = matches!(&token, TokenTree::Punct(punct)
                if punct.as_char() == '\'' && punct.spacing() == Spacing::Joint);
            match (std::mem::replace(&mut after_tick, is_tick), token) {
                (true, TokenTree::Ident(name)) if names.contains(&name) => {
                    Ident::new("_", name.span()).into()
                }
                (_, TokenTree::Group(group)) => with_stream(&group, elided(group.stream(), names)),
                (_, other) => other,
            }
        };
        tokens.into_iter().map(elide).collect()
    }
    let generics = &mut signature.generics;
    let names: Vec<_> = generics.lifetimes().map(|it| it.lifetime.ident.clone()).collect();
    let others = generics.params.iter().filter(|it| !matches!(it, GenericParam::Lifetime(_)));
    generics.params = others.cloned().collect();
    for input in &mut signature.inputs {
        *input = syn::parse2(elided(input.to_token_stream(), &names))?;
    }
    Ok(())
}

/// Replaces a parameter type that dx cannot pass with one that it can, and returns the `let` that
/// converts the value back.
fn adapt(parameter: &mut PatType, position: usize) -> Result<Option<Stmt>> {
    let name = match &*parameter.pat {
        Pat::Ident(pattern) => pattern.ident.clone(),
        _ => format_ident!("arg{position}"),
    };
    let private = quote!(::cuda_std::__private);
    let number = |atomic: &Type| quote!(<#atomic as #private::Atomic>::Number);
    let atomics = |atomic: &Type| {
        let number = number(atomic);
        quote!(&[::dx_std::DxAtomic<#number>])
    };
    let (ty, value) = match bare(&parameter.ty) {
        Type::Reference(reference) if reference.mutability.is_some() => {
            let why = "every thread would hold this `&mut` at once; take a `*mut T`";
            return refuse(reference, why);
        }
        Type::Reference(reference) => match bare(&reference.elem) {
            Type::Slice(slice) if is_atomic(&slice.elem) => {
                (atomics(&slice.elem), quote!(#private::atomics(#name)))
            }
            Type::Slice(_) => return Ok(None),
            one if is_atomic(one) => {
                (atomics(one), quote!(#private::only(#private::atomics(#name))))
            }
            one => (quote!(&[#one]), quote!(#private::only(#name))),
        },
        Type::Ptr(pointer) if is_atomic(&pointer.elem) => {
            let number = number(&pointer.elem);
            (quote!(*mut #number), quote!(#name.cast()))
        }
        _ => return Ok(None),
    };
    let pattern = std::mem::replace(&mut *parameter.pat, parse_quote!(#name));
    let declared = std::mem::replace(&mut *parameter.ty, syn::parse2(ty)?);
    Ok(Some(parse_quote!(let #pattern: #declared = #value;)))
}

/// The type without its parentheses and invisible groups.
fn bare(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => bare(&group.elem),
        Type::Paren(paren) => bare(&paren.elem),
        _ => ty,
    }
}

/// Whether `ty` is an atomic. It goes by the name, since a trait cannot tell `&AtomicF32` from
/// other references.
fn is_atomic(ty: &Type) -> bool {
    const NUMBERS: [&str; 8] = ["F32", "F64", "U32", "I32", "U64", "I64", "Usize", "Isize"];
    let Type::Path(path) = bare(ty) else { return false };
    let name = path.path.segments.last().map(|last| last.ident.to_string()).unwrap_or_default();
    name.split_once("Atomic").is_some_and(|(scope, number)| {
        matches!(scope, "" | "Block" | "System") && NUMBERS.contains(&number)
    })
}
