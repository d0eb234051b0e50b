//! Checks outputs that are zipped in a way which their iterators cannot see.
//!
//! An output's iterator checks the other operand of its own `zip`. It has no part in
//! `iter::zip(a, b)`, `izip!(a, b, c)` or the second zip of `a.zip(b).zip(c)`, so here those get
//! the same check, from `dx-std/src/together.rs`. A macro sees no types, and only guesses which
//! variables are outputs. A wrong guess does no harm, since the check only borrows them ahead of
//! the zip, which stays as it was written.

use std::collections::HashSet;

use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::{quote, quote_spanned};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{
    Block, Expr, ExprClosure, FnArg, Item, Local, Pat, PatIdent, Path, Signature, Token,
    parse_quote_spanned,
};

/// The methods whose result walks their receiver's elements, or some of them.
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
    "scan",
    "take",
    "take_while",
    "map_while",
    "skip",
    "skip_while",
    "step_by",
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
    /// The variables in scope that may be an output, a row of one, or an iterator over either.
    outputs: HashSet<Ident>,
}

/// The operands of an expression that is a zip.
fn operands(expression: &Expr) -> Option<Vec<Expr>> {
    match expression {
        Expr::MethodCall(call) if call.method == "zip" && call.args.len() == 1 => {
            Some(vec![(*call.receiver).clone(), call.args[0].clone()])
        }
        Expr::Call(call) if calls(&call.func, "zip") && call.args.len() == 2 => {
            Some(call.args.iter().cloned().collect())
        }
        Expr::Call(call) if calls(&call.func, "multizip") => match call.args.first()? {
            Expr::Tuple(tuple) => Some(tuple.elems.iter().cloned().collect()),
            _ => None,
        },
        Expr::Macro(call) if ends_in(&call.mac.path, "izip") => {
            let parser = Punctuated::<Expr, Token![,]>::parse_terminated;
            Some(call.mac.parse_body_with(parser).ok()?.into_iter().collect())
        }
        _ => None,
    }
}

impl Zips {
    /// The variables, or fields of them, that an expression walks and that may be outputs.
    fn walked(&self, expression: &Expr) -> Vec<Expr> {
        if let Some(operands) = operands(expression) {
            return operands.iter().flat_map(|operand| self.walked(operand)).collect();
        }
        match expression {
            Expr::Paren(inner) => self.walked(&inner.expr),
            Expr::Group(inner) => self.walked(&inner.expr),
            Expr::Reference(inner) => self.walked(&inner.expr),
            Expr::MethodCall(call) if ADAPTORS.iter().any(|name| call.method == name) => {
                self.walked(&call.receiver)
            }
            _ if self.may_be_output(expression) => vec![expression.clone()],
            _ => Vec::new(),
        }
    }

    fn may_be_output(&self, place: &Expr) -> bool {
        match place {
            Expr::Path(path) => path.path.get_ident().is_some_and(|it| self.outputs.contains(it)),
            Expr::Field(field) => self.may_be_output(&field.base),
            _ => false,
        }
    }

    /// The check for an expression, if it is a zip and two things that it walks may be outputs.
    fn check_of(&self, zip: &Expr) -> Option<TokenStream> {
        operands(zip)?;
        let walked = self.walked(zip);
        if walked.len() < 2 {
            return None;
        }
        // A panic reports the source location of a call that has the user's own span, and not a
        // macro's.
        let at = match zip {
            Expr::MethodCall(call) => call.method.span(),
            _ => zip.span(),
        };
        let together = quote!(::dx_std::__private::together);
        let fingerprints = quote!([#((&&&#together::Operand(&#walked)).__dx_fingerprint()),*]);
        let check = quote_spanned!(at=> ::dx_std::__private::together::check(#fingerprints));
        Some(quote!({
            #[allow(unused_imports)]
            use #together::{IsIterator as _, IsNeither as _, IsOutput as _};
            #check
        }))
    }

    /// Visits the body of a loop or a closure, whose pattern binds the items of `iterator`.
    fn visit_items(&mut self, iterator: &Expr, pattern: &mut Pat, body: impl FnOnce(&mut Self)) {
        let may_be_rows = !self.walked(iterator).is_empty();
        self.in_scope(|zips| {
            zips.visit_pat_mut(pattern);
            if may_be_rows {
                zips.outputs.extend(bindings(pattern));
            }
            body(zips);
        });
    }

    /// Visits something with bindings of its own, which end with it.
    fn in_scope(&mut self, visit: impl FnOnce(&mut Self)) {
        let outer = self.outputs.clone();
        visit(self);
        self.outputs = outer;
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
        let check = self.check_of(expression);
        match expression {
            Expr::ForLoop(each) => {
                self.visit_items(&each.expr, &mut each.pat, |it| {
                    it.visit_block_mut(&mut each.body)
                });
                self.visit_expr_mut(&mut each.expr);
            }
            Expr::MethodCall(call) if call.method == "for_each" && call.args.len() == 1 => {
                match &mut call.args[0] {
                    Expr::Closure(ExprClosure { inputs, body, .. }) if inputs.len() == 1 => {
                        self.visit_items(&call.receiver, &mut inputs[0], |it| {
                            it.visit_expr_mut(body)
                        });
                    }
                    function => self.visit_expr_mut(function),
                }
                self.visit_expr_mut(&mut call.receiver);
            }
            Expr::Closure(_) | Expr::If(_) | Expr::While(_) | Expr::Match(_) => {
                self.in_scope(|zips| visit_mut::visit_expr_mut(zips, expression));
            }
            _ => visit_mut::visit_expr_mut(self, expression),
        }
        if let Some(check) = check {
            // Unlike a block, a tuple leaves the zip's temporaries alive for the whole statement.
            let at = Span::call_site().located_at(expression.span());
            *expression = parse_quote_spanned!(at=> (#check, #expression).1);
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
            Expr::Tuple(tuple) => tuple.elems.iter().any(|it| !self.walked(it).is_empty()),
            _ => !self.walked(init).is_empty(),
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
        }
    }

    fn visit_item_mut(&mut self, _: &mut Item) {}
}
