//! `dx_println!`: splits the format string, so that the kernel only has to store values.

pub mod format;

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::spanned::Spanned;
use syn::{Expr, Ident, LitStr, Result, Token};

use format::{Argument, Count, Piece};

#[derive(Clone, Copy, PartialEq)]
pub enum End {
    LineBreak,
    Unbroken,
}

pub fn expand(input: TokenStream, end: End) -> Result<TokenStream> {
    let input = if input.is_empty() { quote!("") } else { input };
    let (format, mut arguments) = parse.parse2(input.clone())?;
    // rustc has the better messages for a bad format, and for arguments that do not suit it.
    let check = quote!(let _ = ::core::format_args!(#input););
    let Some(pieces) = format::parse(&format.value()) else {
        let why = "`dx_println!` cannot print with this format";
        return Ok(quote!({ #check ::core::compile_error!(#why) }));
    };

    let local = |i: usize| format_ident!("argument{i}", span = Span::mixed_site());
    let mut find = |argument: &Argument| {
        let index = match argument {
            Argument::Position(index) => *index,
            Argument::Name(name) => {
                let given = arguments
                    .iter()
                    .position(|given| given.name.as_ref().is_some_and(|key| key.unraw() == name));
                given.unwrap_or_else(|| {
                    let captured = if name == "self" {
                        Ident::new(name, format.span())
                    } else {
                        Ident::new_raw(name, format.span())
                    };
                    let value = syn::parse_quote!(#captured);
                    arguments.push(Given { name: Some(captured), value });
                    arguments.len() - 1
                })
            }
        };
        arguments.get(index).map(|given| (local(index), given.value.span()))
    };
    let line = Ident::new("line", Span::mixed_site());
    let step = |piece: &Piece| match piece {
        Piece::Text(text) => Some(quote!(#line.text(#text);)),
        Piece::Placeholder { argument, style, width, precision } => {
            let mut count = |count: &Count| match count {
                Count::Literal(number) => Some(quote!(#number)),
                Count::From(argument) => find(argument).map(|(local, _)| quote!(*#local)),
            };
            let width = width.as_ref().map_or(Some(quote!(0)), &mut count)?;
            let precision = match precision {
                Some(precision) => {
                    count(precision).map(|number| quote!(::core::option::Option::Some(#number)))?
                }
                None => quote!(::core::option::Option::None),
            };
            let (local, span) = find(argument)?;
            let value = quote_spanned!(span=> &*#local);
            Some(quote!(#line.value(#style, #width, #precision, #value);))
        }
    };
    // An argument is missing, and rustc says which.
    let Some(mut steps) = pieces.iter().map(step).collect::<Option<Vec<_>>>() else {
        return Ok(quote!({ #check }));
    };
    if end == End::Unbroken {
        steps.push(quote!(#line.leave_unbroken();));
    }
    let (values, locals) =
        (arguments.iter().map(|given| &given.value), (0..arguments.len()).map(local));
    Ok(quote! {
        if false {
            #check
        } else {
            match (#(&(#values),)*) {
                (#(#locals,)*) => unsafe {
                    ::dx_std::__private::print(#[inline(always)] |#line| { #(#steps)* })
                }
            }
        }
    })
}

/// An argument that follows the format string, as in `value` or `name = value`.
struct Given {
    name: Option<Ident>,
    value: Expr,
}

fn parse(input: ParseStream<'_>) -> Result<(LitStr, Vec<Given>)> {
    let format = input
        .parse()
        .map_err(|error| syn::Error::new(error.span(), "the format must be a string literal"))?;
    let mut arguments = Vec::new();
    while !input.is_empty() {
        input.parse::<Token![,]>()?;
        if input.is_empty() {
            break;
        }
        let mut name = None;
        if input.peek(Ident::peek_any) && input.peek2(Token![=]) && !input.peek2(Token![==]) {
            name = Some(input.call(Ident::parse_any)?);
            input.parse::<Token![=]>()?;
        }
        arguments.push(Given { name, value: input.parse()? });
    }
    Ok((format, arguments))
}
