//! Checks outputs that are zipped in a way which their iterators cannot see.
//!
//! An output's iterator checks the other operand of its own `zip`. It has no part in
//! `iter::zip(a, b)`, `izip!(a, b, c)` or the second zip of `a.zip(b).zip(c)`, so here those get
//! the same check, from `dx-std/src/together.rs`. A macro sees no types, and only guesses which
//! operands are outputs. A wrong guess does no harm, since the check finds none in them.

use std::collections::HashSet;

use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{
    Block, Expr, FnArg, Item, Local, Pat, PatIdent, Path, Signature, Token, parse_quote,
    parse_quote_spanned,
};

/// The methods whose result walks the same elements as their receiver.
const ADAPTORS: &[&str] = &[
    "into_iter",
    "iter_mut",
    "by_ref",
    "enumerate",
    "map",
    "inspect",
    "filter",
    "filter_map",
    "fuse",
    "peekable",
    "zip",
];

/// Whether a type's tokens name one of dx's outputs.
pub fn names_output(tokens: TokenStream) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Group(group) => names_output(group.stream()),
        TokenTree::Ident(name) => ["Split", "Split2", "NdSplit", "Row"].iter().any(|it| name == it),
        _ => false,
    })
}

/// Adds the checks to a function, whose parameters are outputs if `may_be_output` of their type.
pub fn check(signature: &Signature, body: &mut Block, may_be_output: impl Fn(&syn::Type) -> bool) {
    let mut zips = Zips::default();
    for input in &signature.inputs {
        if let FnArg::Typed(typed) = input
            && let Pat::Ident(name) = &*typed.pat
            && may_be_output(&typed.ty)
        {
            zips.outputs.insert(name.ident.clone());
        }
    }
    if signature.constness.is_none() && !zips.outputs.is_empty() {
        zips.visit_block_mut(body);
    }
}

#[derive(Default)]
struct Zips {
    /// The variables in scope that may be an output or its iterator.
    outputs: HashSet<Ident>,
    /// Those that a loop over an output binds. One may be a row, or a reference that must not move.
    parts: HashSet<Ident>,
}

impl Zips {
    fn may_walk_output(&self, expression: &Expr) -> bool {
        let is_among = |names: &HashSet<Ident>, it: &Expr| match it {
            Expr::Path(path) => path.path.get_ident().is_some_and(|name| names.contains(name)),
            _ => false,
        };
        match expression {
            Expr::Paren(inner) => self.may_walk_output(&inner.expr),
            Expr::Group(inner) => self.may_walk_output(&inner.expr),
            Expr::Reference(inner) => self.may_walk_output(&inner.expr),
            Expr::Field(field) => self.may_walk_output(&field.base),
            Expr::MethodCall(call) if call.method == "zip" => {
                self.may_walk_output(&call.receiver)
                    || call.args.iter().any(|it| self.may_walk_output(it))
            }
            Expr::MethodCall(call) if ADAPTORS.iter().any(|name| call.method == name) => {
                let starts = call.method == "into_iter" || call.method == "iter_mut";
                starts && is_among(&self.parts, &call.receiver)
                    || self.may_walk_output(&call.receiver)
            }
            Expr::Call(call) if calls(&call.func, "zip") => {
                call.args.iter().any(|it| self.may_walk_output(it))
            }
            _ => is_among(&self.outputs, expression),
        }
    }

    /// Wraps a zip in its check, if two operands may be outputs.
    fn checked(&self, zip: &Expr) -> Option<Expr> {
        let mut call = zip.clone();
        let mut macro_operands = Punctuated::<Expr, Token![,]>::new();
        let operands: Vec<&mut Expr> = match &mut call {
            Expr::MethodCall(call) if call.method == "zip" => {
                [&mut *call.receiver].into_iter().chain(&mut call.args).collect()
            }
            Expr::Call(call) if calls(&call.func, "zip") => call.args.iter_mut().collect(),
            Expr::Call(call) if calls(&call.func, "multizip") => match call.args.first_mut()? {
                Expr::Tuple(tuple) => tuple.elems.iter_mut().collect(),
                _ => return None,
            },
            Expr::Macro(call) if ends_in(&call.mac.path, "izip") => {
                macro_operands = call.mac.parse_body_with(Punctuated::parse_terminated).ok()?;
                macro_operands.iter_mut().collect()
            }
            _ => return None,
        };
        // A zip consumes its operands, so the others may be rows that are passed as they are.
        let is_row = |it: &Expr| match it {
            Expr::Path(path) => path.path.get_ident().is_some_and(|it| self.parts.contains(it)),
            _ => false,
        };
        let is_method = matches!(zip, Expr::MethodCall(_));
        let may_walk = |(i, it): (usize, &&mut Expr)| {
            self.may_walk_output(it) || is_row(it) && !(is_method && i == 0)
        };
        if operands.iter().enumerate().filter(|&it| may_walk(it)).count() < 2 {
            return None;
        }

        let name = |i| format_ident!("operand{i}", span = Span::mixed_site());
        let names = Vec::from_iter((0..operands.len()).map(name));
        let take =
            |(operand, name): (&mut Expr, &Ident)| std::mem::replace(operand, parse_quote!(#name));
        let values = Vec::from_iter(operands.into_iter().zip(&names).map(take));
        if let Expr::Macro(call) = &mut call {
            call.mac.tokens = macro_operands.into_token_stream();
        }
        let together = quote!(::dx_std::__private::together);
        // A panic names the place of a call that has the user's own span, and not a macro's.
        let at = match zip {
            Expr::MethodCall(call) => call.method.span(),
            _ => zip.span(),
        };
        let fingerprints = quote!([#((&&&#together::Operand(&#names)).__dx_fingerprint()),*]);
        let check = quote_spanned!(at=> ::dx_std::__private::together::check(#fingerprints));
        Some(parse_quote_spanned! {Span::call_site().located_at(zip.span())=>
            (match (#(#values,)*) {
                (#(#names,)*) => {
                    {
                        #[allow(unused_imports)]
                        use #together::{IsIterator as _, IsNeither as _, IsOutput as _};
                        #check;
                    }
                    #call
                }
            })
        })
    }

    /// Visits something with bindings of its own, which end with it.
    fn in_scope(&mut self, visit: impl FnOnce(&mut Self)) {
        let outer = (self.outputs.clone(), self.parts.clone());
        visit(self);
        (self.outputs, self.parts) = outer;
    }
}

fn calls(function: &Expr, name: &str) -> bool {
    matches!(function, Expr::Path(function) if ends_in(&function.path, name))
}

fn ends_in(path: &Path, name: &str) -> bool {
    path.segments.last().is_some_and(|last| last.ident == name)
}

/// The names that a pattern binds.
fn bindings(pattern: &mut Pat) -> Vec<Ident> {
    struct Bindings(Vec<Ident>);
    impl VisitMut for Bindings {
        fn visit_pat_ident_mut(&mut self, name: &mut PatIdent) {
            self.0.push(name.ident.clone());
            visit_mut::visit_pat_ident_mut(self, name);
        }
    }
    let mut found = Bindings(Vec::new());
    found.visit_pat_mut(pattern);
    found.0
}

impl VisitMut for Zips {
    fn visit_expr_mut(&mut self, expression: &mut Expr) {
        // A chain of zips is checked from the outside in, while its operands can still be read.
        let checked = self.checked(expression);
        match (checked, &mut *expression) {
            (Some(mut checked), _) => {
                if let Expr::Paren(outer) = &mut checked
                    && let Expr::Match(inner) = &mut *outer.expr
                {
                    self.visit_expr_mut(&mut inner.expr);
                }
                *expression = checked;
            }
            (None, Expr::ForLoop(each)) => {
                let is_over_output = self.may_walk_output(&each.expr)
                    || matches!(&*each.expr, Expr::Macro(call) if ends_in(&call.mac.path, "izip"));
                self.visit_expr_mut(&mut each.expr);
                self.in_scope(|zips| {
                    zips.visit_pat_mut(&mut each.pat);
                    if is_over_output {
                        zips.parts.extend(bindings(&mut each.pat));
                    }
                    zips.visit_block_mut(&mut each.body);
                });
            }
            (None, Expr::Closure(_) | Expr::If(_) | Expr::While(_) | Expr::Match(_)) => {
                self.in_scope(|zips| visit_mut::visit_expr_mut(zips, expression));
            }
            (None, _) => visit_mut::visit_expr_mut(self, expression),
        }
    }

    fn visit_block_mut(&mut self, block: &mut Block) {
        self.in_scope(|zips| visit_mut::visit_block_mut(zips, block));
    }

    fn visit_expr_let_mut(&mut self, test: &mut syn::ExprLet) {
        self.visit_expr_mut(&mut test.expr);
        self.visit_pat_mut(&mut test.pat);
    }

    fn visit_local_mut(&mut self, local: &mut Local) {
        let walks = |init: &Expr| match init {
            Expr::Tuple(tuple) => tuple.elems.iter().any(|it| self.may_walk_output(it)),
            _ => self.may_walk_output(init),
        };
        let may_be_output = local.init.as_ref().is_some_and(|init| walks(&init.expr));
        if let Some(init) = &mut local.init {
            self.visit_local_init_mut(init);
        }
        self.visit_pat_mut(&mut local.pat);
        if may_be_output {
            self.outputs.extend(bindings(&mut local.pat));
        }
    }

    /// A new binding shadows whatever had its name.
    fn visit_pat_mut(&mut self, pattern: &mut Pat) {
        for name in bindings(pattern) {
            self.outputs.remove(&name);
            self.parts.remove(&name);
        }
    }

    fn visit_item_mut(&mut self, _: &mut Item) {}
}
