//! Turns `out[i] = x` on cells into an error that says what to write.
//!
//! rustc would only say that a number is not a `DxCell`. A macro sees no types, so this covers the
//! names whose declaration shows them: a parameter that is a slice of cells, and a `let` of
//! `dx_shared!`.

use std::collections::HashMap;

use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::ToTokens;
use syn::visit_mut::{self, VisitMut};
use syn::{BinOp, Block, Error, Expr, FnArg, Local, Pat, PatIdent, Signature, Type};

#[derive(Clone, Copy)]
enum Cell {
    Plain,
    Atomic,
}

/// Replaces each assignment to a cell, none of which could compile, with a `compile_error!`.
pub fn explain_assignments(signature: &Signature, body: &mut Block) {
    let mut names = Names::default();
    for input in &signature.inputs {
        if let FnArg::Typed(typed) = input {
            names.bind(&mut (*typed.pat).clone(), element_of(&typed.ty));
        }
    }
    names.visit_block_mut(body);
    Assignments { names: names.0 }.visit_block_mut(body);
}

/// The kind of cell that each name's elements are, if that is known. Scopes are not tracked, so a
/// name that is bound twice is unknown.
#[derive(Default)]
struct Names(HashMap<Ident, Option<Cell>>);

impl Names {
    fn bind(&mut self, pattern: &mut Pat, cell: Option<Cell>) {
        match pattern {
            Pat::Ident(name) if !self.0.contains_key(&name.ident) => {
                self.0.insert(name.ident.clone(), cell);
            }
            _ => self.visit_pat_mut(pattern),
        }
    }
}

impl VisitMut for Names {
    fn visit_local_mut(&mut self, local: &mut Local) {
        let cell = local.init.as_ref().and_then(|init| shared_array(&init.expr));
        self.bind(&mut local.pat, cell);
        if let Some(init) = &mut local.init {
            self.visit_local_init_mut(init);
        }
    }

    fn visit_pat_ident_mut(&mut self, name: &mut PatIdent) {
        self.0.insert(name.ident.clone(), None);
        visit_mut::visit_pat_ident_mut(self, name);
    }
}

/// The kind of cell in `&[C]` or `&[C; N]`.
fn element_of(ty: &Type) -> Option<Cell> {
    match ty {
        Type::Reference(reference) if reference.mutability.is_none() => match &*reference.elem {
            Type::Slice(slice) => cell_named(&slice.elem),
            Type::Array(array) => cell_named(&array.elem),
            _ => None,
        },
        _ => None,
    }
}

fn cell_named(ty: &Type) -> Option<Cell> {
    let Type::Path(ty) = ty else { return None };
    match &ty.path.segments.last()?.ident {
        name if name == "DxCell" => Some(Cell::Plain),
        name if name == "DxAtomic" => Some(Cell::Atomic),
        _ => None,
    }
}

/// The kind of cell in the array, if `value` is a call of `dx_shared!`.
fn shared_array(value: &Expr) -> Option<Cell> {
    fn mentions_atomic(tokens: TokenStream) -> bool {
        tokens.into_iter().any(|token| match token {
            TokenTree::Group(group) => mentions_atomic(group.stream()),
            TokenTree::Ident(name) => name == "DxAtomic",
            _ => false,
        })
    }
    let Expr::Macro(call) = value else { return None };
    if call.mac.path.segments.last()?.ident != "dx_shared" {
        return None;
    }
    Some(if mentions_atomic(call.mac.tokens.clone()) { Cell::Atomic } else { Cell::Plain })
}

/// Replaces the assignments to the cells among `names`.
struct Assignments {
    names: HashMap<Ident, Option<Cell>>,
}

impl Assignments {
    /// The cell that `place` is, if it indexes one of the names.
    fn cell_at(&self, place: &Expr) -> Option<Cell> {
        let Expr::Index(index) = place else { return None };
        match &*index.expr {
            Expr::Path(name) => *self.names.get(name.path.get_ident()?)?,
            row => self.cell_at(row),
        }
    }

    fn advice(&self, expression: &Expr) -> Option<&'static str> {
        let (place, is_compound) = match expression {
            Expr::Assign(assign) => (&assign.left, false),
            Expr::Binary(binary) if is_compound_assignment(binary.op) => (&binary.left, true),
            _ => return None,
        };
        Some(match (self.cell_at(place)?, is_compound) {
            (Cell::Plain, false) => "a `DxCell` cannot be assigned to; write `cells[i].set(value)`",
            (Cell::Plain, true) => {
                "a `DxCell` cannot be assigned to; write `cells[i].update(|old| ...)`, or use a \
                 `DxAtomic` if several threads change one element"
            }
            (Cell::Atomic, false) => {
                "a `DxAtomic` cannot be assigned to; write `atomics[i].store(value)`"
            }
            (Cell::Atomic, true) => {
                "a `DxAtomic` cannot be assigned to; write `atomics[i].fetch_add(value)` or its \
                 like"
            }
        })
    }
}

impl VisitMut for Assignments {
    fn visit_expr_mut(&mut self, expression: &mut Expr) {
        match self.advice(expression) {
            Some(advice) => {
                let error = Error::new_spanned(&*expression, advice);
                *expression = Expr::Verbatim(error.into_compile_error());
            }
            None => visit_mut::visit_expr_mut(self, expression),
        }
    }
}

fn is_compound_assignment(operator: BinOp) -> bool {
    let text = operator.to_token_stream().to_string();
    text.ends_with('=') && !matches!(&*text, "==" | "!=" | "<=" | ">=")
}
