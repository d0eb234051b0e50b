//! `#[address_space(...)]`.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote};
use syn::{Expr, Item, ItemStatic, Lit, Result, StaticMutability, UnOp};

use super::rerouted;
use crate::{items, refuse};

/// The space that [`body`](super::body) gives a shared static whose uses it has replaced.
pub const PER_BLOCK: &str = "__per_block";

/// The name of such a static's stand-in. A use that was missed then fails to compile.
pub fn stand_in(name: &Ident) -> Ident {
    format_ident!("__dx_shared_{name}", span = name.span())
}

/// Whether the attribute is inside a `cfg_attr`. Its source text then lacks the `#[` and `]`.
fn is_under_cfg_attr() -> bool {
    Span::call_site().source_text().is_some_and(|text| text.ends_with("(shared)"))
}

/// Whether an initialiser shows a literal other than zero. The GPU build checks the bytes of every
/// initialiser, but a build for the CPU backend alone has only this check.
fn is_plainly_not_zero(value: &Expr) -> bool {
    match value {
        Expr::Lit(literal) => match &literal.lit {
            Lit::Int(number) => number.base10_digits() != "0",
            Lit::Float(number) => number.base10_parse::<f64>().is_ok_and(|number| number != 0.0),
            Lit::Bool(flag) => flag.value,
            _ => false,
        },
        Expr::Array(array) => array.elems.iter().any(is_plainly_not_zero),
        Expr::Tuple(tuple) => tuple.elems.iter().any(is_plainly_not_zero),
        Expr::Struct(value) => value.fields.iter().any(|field| is_plainly_not_zero(&field.expr)),
        Expr::Repeat(repeat) => is_plainly_not_zero(&repeat.expr),
        Expr::Group(group) => is_plainly_not_zero(&group.expr),
        Expr::Unary(unary) => matches!(unary.op, UnOp::Neg(_)) && is_plainly_not_zero(&unary.expr),
        Expr::Call(call) => {
            is_wrapper_constructor(&call.func) && call.args.iter().any(is_plainly_not_zero)
        }
        _ => false,
    }
}

/// Whether `function` is a constructor such as `AtomicU32::new`, whose result has the bytes of its
/// argument.
fn is_wrapper_constructor(function: &Expr) -> bool {
    let Expr::Path(function) = function else { return false };
    let names = Vec::from_iter(function.path.segments.iter().map(|it| it.ident.to_string()));
    matches!(&names[..], [.., ty, name]
        if name == "new" && (ty == "MaybeUninit" || ty.contains("Atomic")))
}

pub fn expand(space: TokenStream, item: TokenStream) -> Result<TokenStream> {
    let item = match syn::parse2(item)? {
        Item::Static(item) => item,
        other => return refuse(other, "`#[address_space]` goes on a `static`"),
    };
    let ItemStatic { attrs, ident, ty, expr, mutability, .. } = &item;
    let check = matches!(mutability, StaticMutability::None)
        .then(|| quote!(const _: () = ::cuda_std::__private::assert_any_bits::<#ty>();));
    match &*space.to_string() {
        PER_BLOCK | "shared" if is_plainly_not_zero(expr) => {
            let why = "shared memory starts unwritten, so no block would see this value; write \
                       zeros or `MaybeUninit::uninit()` here, and store the value in the kernel \
                       before a `sync_threads()`";
            refuse(expr, why)
        }
        PER_BLOCK => {
            let (name, shared) = (stand_in(ident), quote!(::cuda_std::__private::Shared));
            Ok(quote! {
                #(#attrs)*
                #[allow(non_upper_case_globals)]
                #[cfg_attr(target_arch = "nvptx64", unsafe(link_section = ".dx_shared_site"))]
                static #name: #shared<#ty> = #shared::new(#expr);
                #check
            })
        }
        "shared" if is_under_cfg_attr() => {
            let why = "on the CPU backend all blocks would share this static; write \
                       `#[address_space(shared)]` without `cfg_attr`";
            refuse(ident, why)
        }
        // dx-build looks for the section. `used` tells LLVM that a barrier may change the value.
        "shared" => Ok(quote! {
            #[cfg_attr(target_arch = "nvptx64", used, unsafe(link_section = ".dx_shared"))]
            #item
            ::cuda_std::__private::register_shared_static!();
            #check
        }),
        "constant" => items::constant(quote!(), quote!(#item)).map(rerouted),
        "global" if let StaticMutability::Mut(token) = mutability => {
            let why = "the host and each device would have their own copy of this static; \
                       keep the data in a buffer, and pass that to the kernel";
            refuse(token, why)
        }
        "global" => Ok(quote!(#item)),
        "local" => refuse(space, "a static cannot belong to one thread; use `let`"),
        _ => refuse(ident, "write `#[address_space(shared)]`, `(constant)` or `(global)`"),
    }
}
