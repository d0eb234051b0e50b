//! Rewrites each use of a shared static in the body of a `#[kernel]` or `#[gpu_only]` function to
//! access the running block's own memory. On the host, all cores would otherwise share the one
//! static.
//!
//! It works on tokens, so it reaches into macro calls too.

use proc_macro2::{Delimiter, Group, Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::{Block, Result};

use super::statics::{PER_BLOCK, stand_in};
use super::{ends_in_path, is_punct, is_word, with_stream};

#[derive(Clone)]
struct Shared {
    name: Ident,
    is_mut: bool,
}

/// The body with each use of its shared statics rewritten.
pub fn adapt(block: &Block) -> Result<Block> {
    syn::parse2(rewritten(block.to_token_stream(), &[]))
}

/// Whether the body holds an `asm!`, at any depth.
pub fn has_asm(block: &Block) -> bool {
    fn within(tokens: TokenStream) -> bool {
        let tokens = Vec::from_iter(tokens);
        tokens.windows(2).any(|pair| is_word(&pair[0], "asm") && is_punct(&pair[1], '!'))
            || tokens.iter().any(|it| matches!(it, TokenTree::Group(it) if within(it.stream())))
    }
    within(block.to_token_stream())
}

/// Rewrites one group of tokens. `outer` has the shared statics of the enclosing groups.
fn rewritten(tokens: TokenStream, outer: &[Shared]) -> TokenStream {
    let mut tokens = Vec::from_iter(tokens);
    let mut statics = declare(&mut tokens);
    statics.extend(outer.iter().filter(|shared| !shadows(&tokens, &shared.name)).cloned());
    let shared = |word: &Ident| statics.iter().find(|shared| shared.name == *word);
    let mut out: Vec<TokenTree> = Vec::new();
    let mut rest = &tokens[..];
    while let Some(token) = rest.split_off_first() {
        let is_member = ends_in_path(&out) || ends_in_dot(&out);
        let span = Span::call_site().located_at(token.span());
        match token {
            TokenTree::Group(_) if matches!(&out[..], [.., word, _] if is_word(word, "mod")) => {
                out.push(token.clone());
            }
            TokenTree::Group(group) => {
                let is_only_a_static =
                    syn::parse2(group.stream()).is_ok_and(|it| shared(&it).is_some());
                out.push(with_stream(group, rewritten(group.stream(), &statics)));
                if is_only_a_static {
                    wrap_address_in_unsafe(&mut out);
                }
            }
            TokenTree::Ident(word)
                if !is_member
                    && !is_declaration(&out)
                    && let Some(shared) = shared(word) =>
            {
                let name = stand_in(word);
                out.extend(match shared.is_mut {
                    true => quote_spanned!(span=> (*#name.as_ptr())),
                    false => quote_spanned!(span=> (*#name.get())),
                });
                if rest.first().is_none_or(|next| {
                    is_punct(next, ';') || is_punct(next, ',') || is_word(next, "as")
                }) {
                    wrap_address_in_unsafe(&mut out);
                }
            }
            _ => out.push(token.clone()),
        }
    }
    out.into_iter().collect()
}

/// Finds the shared statics that are declared directly in `tokens`, and changes their attribute to
/// [`PER_BLOCK`].
fn declare(tokens: &mut [TokenTree]) -> Vec<Shared> {
    let mut statics = Vec::new();
    for i in 1..tokens.len() {
        let TokenTree::Group(attribute) = &tokens[i] else { continue };
        if !is_punct(&tokens[i - 1], '#') {
            continue;
        }
        let Some(path) = shared_attribute(attribute.stream()) else { continue };
        let mut item = tokens[i..].iter().take_while(|token| !is_punct(token, ';'));
        item.find(|token| is_word(token, "static"));
        let mut item = item.peekable();
        let is_mut = item.next_if(|token| is_word(token, "mut")).is_some();
        if let Some(TokenTree::Ident(name)) = item.next() {
            statics.push(Shared { name: name.clone(), is_mut });
            let space = Ident::new(PER_BLOCK, Span::call_site());
            tokens[i] = with_stream(attribute, quote!(#path(#space)));
        }
    }
    statics
}

/// Whether an item or an import that stands directly in `tokens` has this name.
fn shadows(tokens: &[TokenTree], name: &Ident) -> bool {
    fn holds(token: &TokenTree, name: &Ident) -> bool {
        match token {
            TokenTree::Group(group) => group.stream().into_iter().any(|it| holds(&it, name)),
            other => matches!(other, TokenTree::Ident(word) if word == name),
        }
    }
    (0..tokens.len()).any(|at| {
        let (before, rest) = tokens.split_at(at);
        if is_word(&rest[0], "use") {
            return rest.iter().take_while(|it| !is_punct(it, ';')).any(|it| holds(it, name));
        }
        let is_typed = rest.get(1).is_some_and(|next| is_punct(next, ':'));
        let is_constant = before.last().is_some_and(|word| is_word(word, "const"));
        is_word(&rest[0], &name.to_string()) && is_typed && (is_constant || is_declaration(before))
    })
}

/// The path of `address_space(shared)`. A `cfg_attr` around it is dropped: the host needs it too.
fn shared_attribute(attribute: TokenStream) -> Option<TokenStream> {
    let tokens = Vec::from_iter(attribute);
    let [path @ .., TokenTree::Group(inside)] = &tokens[..] else { return None };
    if is_word(path.last()?, "cfg_attr") {
        let last = inside.stream().into_iter().skip_while(|token| !is_punct(token, ',')).skip(1);
        return shared_attribute(last.collect()).map(|_| quote!(::cuda_std::address_space));
    }
    let is_shared =
        is_word(path.last()?, "address_space") && inside.stream().to_string() == "shared";
    is_shared.then(|| quote!(#(#path)*))
}

/// Wraps the end of `out` in `unsafe` if it takes a static's address, with `&raw` or `addr_of!`.
/// That is safe in the user's code, and must stay so although the rewritten form dereferences a
/// pointer.
fn wrap_address_in_unsafe(out: &mut Vec<TokenTree>) {
    let start = match &out[..] {
        [before @ .., and, raw, _, _] if is_punct(and, '&') && is_word(raw, "raw") => before.len(),
        [before @ .., name, bang, _]
            if is_punct(bang, '!')
                && (is_word(name, "addr_of") || is_word(name, "addr_of_mut")) =>
        {
            let mut before = before;
            while ends_in_path(before) {
                before = &before[..before.len() - 2];
                if let [start @ .., TokenTree::Ident(segment)] = before
                    && syn::parse2::<syn::PathSegment>(segment.to_token_stream()).is_ok()
                {
                    before = start;
                }
            }
            before.len()
        }
        _ => return,
    };
    let address = out.split_off(start);
    out.push(Group::new(Delimiter::Parenthesis, quote!(unsafe { #(#address)* })).into());
}

/// Whether the last token is the `.` of a field or method, and not of a range.
fn ends_in_dot(tokens: &[TokenTree]) -> bool {
    matches!(tokens, [.., before, last] if is_punct(last, '.') && !is_punct(before, '.'))
}

/// Whether the tokens end in `static` or `static mut`.
fn is_declaration(before: &[TokenTree]) -> bool {
    before.iter().rfind(|token| !is_word(token, "mut")).is_some_and(|it| is_word(it, "static"))
}
