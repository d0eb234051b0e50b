//! `dx_fn!`: splits a closure into its captures, which become kernel parameters, and a body that
//! captures nothing. dx-std's `closure` module has the types.

mod captures;

use std::hash::{DefaultHasher, Hash, Hasher};

use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::parse::{Parse, ParseStream};
use syn::spanned::Spanned;
use syn::{Expr, ExprClosure, Result, Token};

use crate::{embed, floats, refuse};
use captures::Capture;

struct Input {
    /// The marker function in dx-std for each option, such as `allow_fast_math`.
    marks: Vec<Ident>,
    closure: ExprClosure,
}

impl Parse for Input {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        let mut marks = Vec::new();
        while input.peek(syn::Ident) && input.peek2(Token![,]) {
            let option: Ident = input.parse()?;
            if option != "fast_math" && option != "platform_math" {
                let why =
                    format!("unknown option `{option}`; write `fast_math` or `platform_math`");
                return refuse(option, why);
            }
            marks.push(quote::format_ident!("allow_{option}"));
            input.parse::<Token![,]>()?;
        }
        let mut expression = input.parse()?;
        input.parse::<Option<Token![,]>>()?;
        while let Expr::Group(group) = expression {
            expression = *group.expr;
        }
        let Expr::Closure(closure) = expression else {
            return refuse(expression, "`dx_fn!` takes a closure, as in `dx_fn!(|x| f(x))`");
        };
        if closure.asyncness.is_some() || closure.lifetimes.is_some() {
            return refuse(closure, "a closure for a device has neither `async` nor `for<...>`");
        }
        Ok(Self { marks, closure })
    }
}

pub fn expand(tokens: proc_macro::TokenStream) -> Result<TokenStream> {
    let hash = identity(&tokens);
    let Input { marks, mut closure } = syn::parse(tokens)?;
    let table = embed::open_instances(Span::call_site())?;
    let generic_mark = embed::generic_mark(&[]);

    // Nested pairs take any number of captures.
    let (mut values, mut pattern) = (quote!(()), quote!(()));
    for Capture { place, name, .. } in captures::extract(&mut closure).into_iter().rev() {
        let span = Span::call_site().located_at(place.span());
        let held = quote_spanned!(span=> ::dx_std::__private::Capture::hold(&#place));
        (values, pattern) = (quote!((#held, #values)), quote!((#name, #pattern)));
    }

    if marks.is_empty() {
        floats::route_expr(&mut closure.body);
    }
    let ExprClosure { attrs, inputs, output, body, .. } = closure;
    let [captures, opener, env] =
        ["captures", "opener", "env"].map(|name| Ident::new(name, Span::mixed_site()));
    Ok(quote!({
        #table
        #generic_mark
        let #captures =
            ::dx_std::__private::At::<{ ::core::line!() }, { ::core::column!() }, #hash, _>
                ::wrap(#values);
        let #opener = #captures.opener();
        (
            #captures,
            #(#attrs)*
            #[inline(always)]
            move |#env: ::dx_std::__private::Env<'_, _>, #inputs| #output {
                #(
                    #[cfg(target_arch = "nvptx64")]
                    ::dx_std::__private::#marks();
                )*
                let #pattern = #opener.open(#env);
                #body
            },
        )
    }))
}

/// Tells apart the closures that one use of a `macro_rules!` macro writes, all of which have that
/// use's `line!()` and `column!()`. It is the same in both builds, as one rustc compiles them.
fn identity(tokens: &proc_macro::TokenStream) -> u32 {
    let (mut hasher, site) = (DefaultHasher::new(), proc_macro::Span::call_site());
    (tokens.to_string(), site.line(), site.column()).hash(&mut hasher);
    let mut pending = vec![tokens.clone()];
    while let Some(tokens) = pending.pop() {
        for token in tokens {
            (token.span().line(), token.span().column()).hash(&mut hasher);
            if let proc_macro::TokenTree::Group(group) = token {
                pending.push(group.stream());
            }
        }
    }
    hasher.finish() as u32
}
