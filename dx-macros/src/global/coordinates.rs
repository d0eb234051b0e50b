//! Finds a kernel which assumes that its thread's (x, y, z) is the position of its element of a
//! `Split`.
//!
//! A `Split` gives out its elements block by block, so that only holds in a launch along x alone.
//! The runtime refuses any other launch of such a kernel.

use std::collections::HashSet;

use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::ToTokens;
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, ExprForLoop, ExprLet, ExprMethodCall, FnArg, Local, Pat, Signature, Type};

/// Whether the kernel needs a launch along x alone: it discards the index that a `Split` gives it,
/// and reads its global y or z.
pub fn needs_flat_launch(signature: &Signature, body: &mut Block) -> bool {
    let mut loops = Loops::default();
    for input in &signature.inputs {
        if let FnArg::Typed(typed) = input
            && let (Pat::Ident(name), Type::Path(ty)) = (&*typed.pat, &*typed.ty)
            && ty.path.segments.last().is_some_and(|last| last.ident == "Split")
        {
            loops.splits.insert(name.ident.clone());
        }
    }
    loops.visit_block_mut(body);
    // The global index may also be worked out as in CUDA C++, from those of the block and thread.
    let reads = |name| reads_y_or_z(body.to_token_stream(), name);
    loops.discards_index
        && (reads("dx_global_idx") || (reads("dx_block_idx") && reads("dx_thread_idx")))
}

/// Whether the tokens take y or z from the index macro of this name, or its forms for one axis.
fn reads_y_or_z(tokens: TokenStream, index_macro: &str) -> bool {
    let tokens = Vec::from_iter(tokens);
    tokens.iter().enumerate().any(|(i, token)| match token {
        TokenTree::Group(group) => reads_y_or_z(group.stream(), index_macro),
        TokenTree::Ident(name) if name == index_macro => !matches!(
            &tokens[i + 1..],
            [_, _, TokenTree::Punct(dot), TokenTree::Ident(field), ..]
                if dot.as_char() == '.' && field == "x"
        ),
        TokenTree::Ident(name) => {
            matches!(name.to_string().strip_prefix(index_macro), Some("_y" | "_z"))
        }
        _ => false,
    })
}

/// The methods that lead from a `Split` to its `(index, element)` pairs, or to zips of them.
const TO_PAIRS: &[&str] = &["into_iter", "zip", "next", "unwrap", "expect"];

#[derive(Default)]
struct Loops {
    splits: HashSet<Ident>,
    discards_index: bool,
}

impl Loops {
    /// Whether the expression is a `Split`, or its iterator, or a zip that starts with that, or
    /// an item of either.
    fn walks_split(&self, expression: &Expr) -> bool {
        match expression {
            Expr::Path(path) => path.path.get_ident().is_some_and(|it| self.splits.contains(it)),
            Expr::MethodCall(call) if TO_PAIRS.iter().any(|name| call.method == name) => {
                self.walks_split(&call.receiver)
            }
            _ => false,
        }
    }
}

/// Whether the pattern of an `(index, element)` pair, or of a zip of such pairs, names no index.
fn discards_index(pattern: &Pat) -> bool {
    let pair = match pattern {
        Pat::Tuple(pair) => pair,
        Pat::TupleStruct(some) => return some.elems.iter().any(discards_index),
        _ => return false,
    };
    match pair.elems.first() {
        Some(Pat::Wild(_)) => true,
        Some(Pat::Ident(name)) => name.ident.to_string().starts_with('_'),
        Some(Pat::Tuple(_)) => {
            pair.elems.iter().filter(|it| matches!(it, Pat::Tuple(_))).all(discards_index)
        }
        _ => false,
    }
}

impl VisitMut for Loops {
    fn visit_expr_for_loop_mut(&mut self, each: &mut ExprForLoop) {
        self.discards_index |= self.walks_split(&each.expr) && discards_index(&each.pat);
        visit_mut::visit_expr_for_loop_mut(self, each);
    }

    fn visit_expr_let_mut(&mut self, test: &mut ExprLet) {
        self.discards_index |= self.walks_split(&test.expr) && discards_index(&test.pat);
        visit_mut::visit_expr_let_mut(self, test);
    }

    fn visit_local_mut(&mut self, local: &mut Local) {
        let walks_split = local.init.as_ref().is_some_and(|init| self.walks_split(&init.expr));
        self.discards_index |= walks_split && discards_index(&local.pat);
        visit_mut::visit_local_mut(self, local);
    }

    fn visit_expr_method_call_mut(&mut self, call: &mut ExprMethodCall) {
        if (call.method == "for_each" || call.method == "map")
            && let Some(Expr::Closure(closure)) = call.args.first()
        {
            self.discards_index |=
                self.walks_split(&call.receiver) && closure.inputs.iter().all(discards_index);
        }
        visit_mut::visit_expr_method_call_mut(self, call);
    }
}
