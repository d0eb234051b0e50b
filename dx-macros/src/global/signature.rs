//! The checks on a kernel's signature that give a better message than a trait bound would.

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::{FnArg, Pat, Result, ReturnType, Signature, Type};

use crate::refuse;

const MAX_PARAMETERS: usize = 24;

/// Checks the signature, and returns the types of the parameters.
pub fn parameters(signature: &Signature) -> Result<Vec<&Type>> {
    if let ReturnType::Type(_, ty) = &signature.output
        && !matches!(&**ty, Type::Tuple(tuple) if tuple.elems.is_empty())
    {
        return refuse(
            ty,
            "a kernel returns nothing; write results to a `Split<T>` or `&[DxCell<T>]`",
        );
    }
    if let Some(token) = &signature.asyncness {
        return refuse(token, "a kernel cannot be `async`; a launch is already asynchronous");
    }
    if let Some(token) = &signature.constness {
        return refuse(token, "a kernel cannot be `const`; remove the keyword");
    }
    if let Some(abi) = &signature.abi {
        return refuse(abi, "dx chooses a kernel's ABI; remove `extern`");
    }
    if let Some(lifetime) = signature.generics.lifetimes().next() {
        return refuse(lifetime, "a kernel's borrows last for the launch; leave the lifetime out");
    }
    if let Some(surplus) = signature.inputs.iter().nth(MAX_PARAMETERS) {
        let why =
            "a kernel takes at most 24 parameters; group some in a `#[derive(DxParams)]` struct";
        return refuse(surplus, why);
    }
    let parameter = |input| match input {
        &FnArg::Receiver(_) => {
            refuse(input, "a kernel is a free function; move it out of the `impl`")
        }
        FnArg::Typed(typed) => {
            check_parameter(&typed.ty, signature.unsafety.is_some()).map(|()| &*typed.ty)
        }
    };
    signature.inputs.iter().map(parameter).collect()
}

/// The names of the parameters. One whose pattern is not a name is `arg0`, `arg1` and so on.
pub fn names(signature: &Signature) -> Vec<String> {
    let name = |(i, input): (usize, &FnArg)| match input {
        FnArg::Typed(typed) if let Pat::Ident(pattern) = &*typed.pat => {
            pattern.ident.unraw().to_string()
        }
        _ => format!("arg{i}"),
    };
    signature.inputs.iter().enumerate().map(name).collect()
}

/// Refuses a type that cannot be a parameter, where its syntax shows that.
pub fn check_parameter(ty: &Type, allow_pointers: bool) -> Result<()> {
    let why = match ty {
        Type::Group(group) => return check_parameter(&group.elem, allow_pointers),
        Type::Paren(paren) => return check_parameter(&paren.elem, allow_pointers),
        Type::Reference(reference) if reference.mutability.is_some() => {
            "every thread would hold this `&mut` at once; take `Split<T>` to give each element to \
             one thread, or `&[DxCell<T>]` to let any thread write any element"
        }
        Type::Reference(syn::TypeReference { lifetime: Some(lifetime), .. })
            if lifetime.ident == "static" =>
        {
            "a buffer is only borrowed for the launch; remove `'static`"
        }
        Type::Ptr(_) if !allow_pointers => {
            "only an `unsafe fn` kernel may take a raw pointer; add `unsafe`, or take a slice"
        }
        _ if has_impl(ty.to_token_stream()) => {
            "name the type as a generic parameter: `fn kernel<T: Trait>(x: T)`"
        }
        _ => return Ok(()),
    };
    refuse(ty, why)
}

fn has_impl(tokens: TokenStream) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Group(group) => has_impl(group.stream()),
        TokenTree::Ident(word) => word == "impl",
        _ => false,
    })
}
