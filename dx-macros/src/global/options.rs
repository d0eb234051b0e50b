//! The options of `#[dx_global(...)]`.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::meta::ParseNestedMeta;
use syn::parse::{Parse, Parser};
use syn::spanned::Spanned;
use syn::{Expr, GenericParam, Generics, Ident, Result, Token, Type};

use crate::refuse;

const BLOCK_FORMS: &str = "write `block = x`, `(x, y)` or `(x, y, z)`";

pub struct Options {
    pub cuda_only: bool,
    fast_math: bool,
    platform_math: bool,
    /// For dx-kernels, whose generic functions launch listed instances alone. The host build would
    /// otherwise compile such a kernel again in every crate that calls one of those.
    pub only_listed: bool,
    block: Option<Vec<Expr>>,
    registers: Option<Expr>,
    /// The values of each generic parameter, in the order of the parameters.
    values: Vec<Vec<Value>>,
}

#[derive(Clone)]
struct Value {
    argument: TokenStream,
    text: String,
}

/// One combination of generic arguments.
pub struct Instance {
    pub arguments: TokenStream,
    /// The end of the instance's path: `<u32,4>`, or nothing.
    pub suffix: String,
}

impl Options {
    pub fn parse(tokens: TokenStream, generics: &Generics) -> Result<Self> {
        let parameters: Vec<_> = generics.params.iter().collect();
        let mut options = Self {
            cuda_only: false,
            fast_math: false,
            platform_math: false,
            only_listed: false,
            block: None,
            registers: None,
            values: vec![vec![]; parameters.len()],
        };
        let mut seen = Vec::new();
        let parser = syn::meta::parser(|meta| {
            let key = meta.path.require_ident()?.clone();
            if seen.contains(&key) {
                return refuse(&key, format!("`{key}` is given twice"));
            }
            if let Some(i) = parameters.iter().position(|parameter| name(parameter) == &key) {
                options.values[i] = values(&meta, parameters[i])?;
            } else if key == "cuda_only" || key == "fast_math" || key == "platform_math" {
                if meta.input.peek(Token![=]) {
                    return refuse(&key, format!("write `{key}` alone, or leave it out"));
                }
                options.cuda_only |= key == "cuda_only";
                options.fast_math |= key == "fast_math";
                options.platform_math |= key == "platform_math";
            } else if key == "__only_listed" {
                options.only_listed = true;
            } else if key == "block" {
                let value = meta.value().or_else(|_| refuse(&key, BLOCK_FORMS))?;
                options.block = Some(axes(value.parse()?)?);
            } else if key == "registers" {
                let value = meta.value().or_else(|_| refuse(&key, "write `registers = n`"))?;
                options.registers = Some(value.parse()?);
            } else {
                let known = "`block = ...`, `registers = ...`, `platform_math`, `fast_math`, \
                             `cuda_only`, or a generic parameter as in `T = [u32, f32]`";
                return refuse(&key, format!("unknown option `{key}`; write {known}"));
            }
            seen.push(key);
            Ok(())
        });
        parser.parse2(tokens)?;

        if let Some(i) = options.values.iter().position(Vec::is_empty)
            && options.values.iter().any(|values| !values.is_empty())
        {
            let name = name(parameters[i]);
            let example =
                if matches!(parameters[i], GenericParam::Const(_)) { "4, 8" } else { "u32, f32" };
            let why = "list the values of every generic parameter, or of none";
            return refuse(name, format!("{why}: add `{name} = [{example}]`"));
        }
        Ok(options)
    }

    /// The marker function in dx-std that tells dx-llvm of `fast_math` or `platform_math`, if the
    /// kernel has either.
    pub fn math_mark(&self) -> Option<TokenStream> {
        if self.fast_math {
            Some(quote!(allow_fast_math))
        } else if self.platform_math {
            Some(quote!(allow_platform_math))
        } else {
            None
        }
    }

    /// A constant `Option<Dim3>`, which may use the kernel's const parameters.
    pub fn block(&self) -> TokenStream {
        let Some(axes) = &self.block else { return quote!(::core::option::Option::None) };
        let span = axes[0].span();
        let axes = axes.iter().map(ToTokens::to_token_stream).chain([quote!(1), quote!(1)]).take(3);
        let check = quote_spanned! {span=>
            ::core::assert!(
                ::core::matches!(block.x * block.y * block.z, 1..=1024) && block.z <= 64,
                "a block has 1 to 1024 threads, and at most 64 along z"
            );
        };
        let name = Ident::new("block", span);
        quote! {
            let #name = ::dx_std::Dim3::new(#(#axes),*);
            #check
            ::core::option::Option::Some(#name)
        }
    }

    /// A constant `u32`, which is 0 for no limit and may use the kernel's generic parameters.
    pub fn registers(&self) -> TokenStream {
        let Some(limit) = &self.registers else { return quote!(0) };
        quote_spanned! {limit.span()=>
            let limit: usize = #limit;
            ::core::assert!(::core::matches!(limit, 24..=255), "`registers` is from 24 to 255");
            limit as u32
        }
    }

    /// The listed instances: the Cartesian product of the parameters' values. A kernel that is not
    /// generic has one.
    pub fn instances(&self) -> Vec<Instance> {
        let mut combinations: Vec<Vec<&Value>> = vec![vec![]];
        for values in &self.values {
            combinations = combinations
                .iter()
                .flat_map(|start| values.iter().map(move |value| [start, &[value][..]].concat()))
                .collect();
        }
        let instance = |values: Vec<&Value>| {
            let arguments = values.iter().map(|value| &value.argument);
            let texts: Vec<_> = values.iter().map(|value| value.text.as_str()).collect();
            let suffix =
                if texts.is_empty() { String::new() } else { format!("<{}>", texts.join(",")) };
            Instance { arguments: quote!(#(#arguments),*), suffix }
        };
        combinations.into_iter().map(instance).collect()
    }
}

fn name(parameter: &GenericParam) -> &Ident {
    match parameter {
        GenericParam::Type(parameter) => &parameter.ident,
        GenericParam::Const(parameter) => &parameter.ident,
        GenericParam::Lifetime(parameter) => &parameter.lifetime.ident,
    }
}

fn values(meta: &ParseNestedMeta<'_>, parameter: &GenericParam) -> Result<Vec<Value>> {
    let input = meta.value()?;
    if !input.peek(syn::token::Bracket) {
        return Err(
            input.error(format!("list the values in brackets: `{} = [...]`", name(parameter)))
        );
    }
    let list;
    syn::bracketed!(list in input);
    let mut values: Vec<Value> = Vec::new();
    let mut add = |source: TokenStream, argument| {
        let text = source.to_string().replace(char::is_whitespace, "");
        if values.iter().any(|value| value.text == text) {
            return refuse(source, format!("`{text}` is listed twice"));
        }
        values.push(Value { argument, text });
        Ok(())
    };
    if let GenericParam::Const(_) = parameter {
        for value in list.parse_terminated(Expr::parse, Token![,])? {
            add(value.to_token_stream(), quote!({ #value }))?;
        }
    } else {
        for value in list.parse_terminated(Type::parse, Token![,])? {
            add(value.to_token_stream(), value.to_token_stream())?;
        }
    }
    Ok(values)
}

fn axes(block: Expr) -> Result<Vec<Expr>> {
    match block {
        Expr::Group(group) => axes(*group.expr),
        Expr::Tuple(tuple) if (1..=3).contains(&tuple.elems.len()) => {
            Ok(tuple.elems.into_iter().collect())
        }
        Expr::Tuple(_) | Expr::Array(_) => refuse(block, BLOCK_FORMS),
        _ => Ok(vec![block]),
    }
}
