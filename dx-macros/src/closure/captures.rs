//! Finds what a closure captures: its free variables, or just the fields of them that it reads.
//!
//! A macro cannot resolve names, so this goes by syntax. A mistake cannot give a wrong result. A
//! variable that is missed stays in the closure, which dx-std then refuses for having a size. A
//! captured name that is not a variable fails to compile.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::visit_mut::{self, VisitMut};
use syn::{
    Arm, Block, Expr, ExprClosure, Item, Lit, Macro, Pat, Stmt, Token, UseTree, parse_quote,
};

use crate::floats::replace_arguments;
use crate::print::format::{self, Argument, Count, Piece};

/// Macros whose arguments look like expressions, but name no variable.
const UNEVALUATED: [&str; 6] = ["cfg", "concat", "dx_shared", "env", "offset_of", "stringify"];

/// Macros that take a format string, each with that argument's position.
const FORMATTING: [(&str, usize); 11] = [
    ("assert", 1),
    ("assert_eq", 2),
    ("assert_ne", 2),
    ("debug_assert", 1),
    ("debug_assert_eq", 2),
    ("debug_assert_ne", 2),
    ("dx_println", 0),
    ("panic", 0),
    ("todo", 0),
    ("unimplemented", 0),
    ("unreachable", 0),
];

pub struct Capture {
    /// A variable, or a field of one such as `options.scale`.
    pub place: Expr,
    /// The name by which the rewritten body refers to it.
    pub name: Ident,
    /// The variable at the root of `place`. With `text`, it identifies the capture.
    variable: Variable,
    /// `place` as it is written.
    text: String,
}

/// Returns the captures, and rewrites the body to use their names.
pub fn extract(closure: &mut ExprClosure) -> Vec<Capture> {
    let mut finder = Finder::default();
    finder.visit_expr_closure_mut(closure);
    finder.captures
}

/// A name with its hygiene, so that a macro's `x` is not taken for its caller's.
#[derive(PartialEq)]
struct Variable {
    name: String,
    context: String,
}

impl Variable {
    fn of(name: &Ident) -> Self {
        // Stable Rust shows a span's syntax context only here, as in `#4 bytes(10..11)`.
        let span = format!("{:?}", name.span());
        let context = span.split(' ').next().filter(|word| word.starts_with('#'));
        Self { name: name.unraw().to_string(), context: context.unwrap_or_default().to_owned() }
    }
}

#[derive(Default)]
struct Finder {
    /// The names in scope that the closure itself has declared.
    bound: Vec<Variable>,
    captures: Vec<Capture>,
    /// How many expressions have been replaced by a name.
    replacements: usize,
}

/// The variable at the root of `place`, if that is a variable or a field of one.
fn root(place: &Expr) -> Option<&Ident> {
    match place {
        Expr::Path(path) if path.qself.is_none() => path.path.get_ident(),
        Expr::Field(field) => root(&field.base),
        Expr::Group(group) => root(&group.expr),
        _ => None,
    }
}

/// Whether the expression is a single identifier.
fn is_name(expression: &Expr) -> bool {
    match expression {
        Expr::Group(group) => is_name(&group.expr),
        _ => matches!(expression, Expr::Path(_)) && root(expression).is_some(),
    }
}

impl Finder {
    fn scoped(&mut self, visit: impl FnOnce(&mut Self)) {
        let outer = self.bound.len();
        visit(self);
        self.bound.truncate(outer);
    }

    /// Whether `name` is a free variable. One that starts with a capital is taken for a constant, a
    /// static, a variant or a unit struct.
    fn is_free(&self, name: &Ident) -> bool {
        let variable = Variable::of(name);
        !variable.name.trim_start_matches('_').starts_with(char::is_uppercase)
            && !self.bound.contains(&variable)
    }

    /// Records `place` as a capture, and replaces it with the capture's name unless it is a plain
    /// variable.
    fn capture(&mut self, place: &mut Expr, root: &Ident) {
        // A variable keeps its name, which a format string or a struct's shorthand may use.
        let keeps_name = is_name(place) && root != "self";
        let (variable, text) = (Variable::of(root), place.to_token_stream().to_string());
        let known = self.captures.iter().position(|it| it.variable == variable && it.text == text);
        let index = known.unwrap_or(self.captures.len());
        if known.is_none() {
            let span = Span::mixed_site().located_at(root.span());
            let fresh = format_ident!("capture_{index}", span = span);
            let name = if keeps_name { root.clone() } else { fresh };
            self.captures.push(Capture { place: place.clone(), name, variable, text });
        }
        if !keeps_name {
            let name = &self.captures[index].name;
            *place = parse_quote!(#name);
            self.replacements += 1;
        }
    }

    fn bind_item(&mut self, item: &Item) {
        match item {
            Item::Fn(function) => self.bound.push(Variable::of(&function.sig.ident)),
            Item::Const(constant) => self.bound.push(Variable::of(&constant.ident)),
            Item::Static(variable) => self.bound.push(Variable::of(&variable.ident)),
            Item::Use(import) => self.bind_import(&import.tree),
            _ => {}
        }
    }

    fn bind_import(&mut self, tree: &UseTree) {
        match tree {
            UseTree::Path(path) => self.bind_import(&path.tree),
            UseTree::Name(name) => self.bound.push(Variable::of(&name.ident)),
            UseTree::Rename(name) => self.bound.push(Variable::of(&name.rename)),
            UseTree::Group(group) => group.items.iter().for_each(|tree| self.bind_import(tree)),
            UseTree::Glob(_) => {}
        }
    }

    /// Visits the arguments of `matches!`: `value, pattern if guard`.
    fn visit_matches(&mut self, input: ParseStream<'_>) -> syn::Result<TokenStream> {
        let mut value: Expr = input.parse()?;
        input.parse::<Token![,]>()?;
        let mut pattern = Pat::parse_multi_with_leading_vert(input)?;
        let keyword: Option<Token![if]> = input.parse()?;
        let mut guard: Option<Expr> = keyword.map(|_| input.parse()).transpose()?;
        input.parse::<Option<Token![,]>>()?;
        self.visit_expr_mut(&mut value);
        self.scoped(|finder| {
            finder.visit_pat_mut(&mut pattern);
            guard.iter_mut().for_each(|guard| finder.visit_expr_mut(guard));
        });
        Ok(quote!(#value, #pattern #keyword #guard))
    }

    /// Visits the arguments of a macro that takes a list of expressions.
    fn visit_list(&mut self, name: &str, mut list: Punctuated<Expr, Token![,]>) -> TokenStream {
        let position = FORMATTING.iter().find(|(known, _)| *known == name).map(|&(_, at)| at);
        let mut named = Vec::new();
        for argument in &mut list {
            match argument {
                Expr::Assign(assignment) if position.is_some() => {
                    named.extend(root(&assignment.left).map(Ident::to_string));
                    self.visit_expr_mut(&mut assignment.right);
                }
                _ => self.visit_expr_mut(argument),
            }
        }
        if let Some(Expr::Lit(literal)) = position.and_then(|at| list.get(at))
            && let Lit::Str(text) = &literal.lit
        {
            for name in names_in_format(&text.value()).iter().filter(|name| !named.contains(name)) {
                if let Ok(mut variable) = syn::parse_str::<Ident>(name) {
                    variable.set_span(text.span());
                    self.visit_expr_mut(&mut parse_quote!(#variable));
                }
            }
        }
        list.into_token_stream()
    }
}

/// The names that a format string uses as arguments, widths or precisions.
fn names_in_format(text: &str) -> Vec<String> {
    let mut names = Vec::new();
    for piece in format::parse(text).unwrap_or_default() {
        let Piece::Placeholder { argument, width, precision, .. } = piece else { continue };
        for count in [Some(Count::From(argument)), width, precision] {
            if let Some(Count::From(Argument::Name(name))) = count {
                names.push(name);
            }
        }
    }
    names
}

impl VisitMut for Finder {
    fn visit_expr_mut(&mut self, expression: &mut Expr) {
        match root(expression).cloned() {
            Some(root) if self.is_free(&root) => self.capture(expression, &root),
            _ => visit_mut::visit_expr_mut(self, expression),
        }
    }

    /// A name that is called is taken for a function, which may be generic or `unsafe`.
    fn visit_expr_call_mut(&mut self, call: &mut syn::ExprCall) {
        if !is_name(&call.func) {
            self.visit_expr_mut(&mut call.func);
        }
        call.args.iter_mut().for_each(|argument| self.visit_expr_mut(argument));
    }

    fn visit_pat_ident_mut(&mut self, pattern: &mut syn::PatIdent) {
        self.bound.push(Variable::of(&pattern.ident));
        visit_mut::visit_pat_ident_mut(self, pattern);
    }

    fn visit_local_mut(&mut self, local: &mut syn::Local) {
        local.init.iter_mut().for_each(|value| self.visit_local_init_mut(value));
        self.visit_pat_mut(&mut local.pat);
    }

    fn visit_expr_let_mut(&mut self, test: &mut syn::ExprLet) {
        self.visit_expr_mut(&mut test.expr);
        self.visit_pat_mut(&mut test.pat);
    }

    fn visit_expr_if_mut(&mut self, branch: &mut syn::ExprIf) {
        self.scoped(|finder| {
            finder.visit_expr_mut(&mut branch.cond);
            finder.visit_block_mut(&mut branch.then_branch);
        });
        branch.else_branch.iter_mut().for_each(|(_, other)| self.visit_expr_mut(other));
    }

    fn visit_expr_for_loop_mut(&mut self, repeat: &mut syn::ExprForLoop) {
        self.visit_expr_mut(&mut repeat.expr);
        self.scoped(|finder| {
            finder.visit_pat_mut(&mut repeat.pat);
            finder.visit_block_mut(&mut repeat.body);
        });
    }

    fn visit_expr_while_mut(&mut self, repeat: &mut syn::ExprWhile) {
        self.scoped(|finder| visit_mut::visit_expr_while_mut(finder, repeat));
    }

    fn visit_expr_closure_mut(&mut self, closure: &mut ExprClosure) {
        self.scoped(|finder| visit_mut::visit_expr_closure_mut(finder, closure));
    }

    fn visit_arm_mut(&mut self, arm: &mut Arm) {
        self.scoped(|finder| visit_mut::visit_arm_mut(finder, arm));
    }

    fn visit_block_mut(&mut self, block: &mut Block) {
        self.scoped(|finder| {
            // An item is in scope in all of its block.
            for statement in &block.stmts {
                if let Stmt::Item(item) = statement {
                    finder.bind_item(item);
                }
            }
            visit_mut::visit_block_mut(finder, block);
        });
    }

    fn visit_macro_mut(&mut self, call: &mut Macro) {
        let name = call.path.segments.last().map(|last| last.ident.to_string()).unwrap_or_default();
        let (tokens, replacements) = (call.tokens.clone(), self.replacements);
        let visited = if UNEVALUATED.contains(&name.as_str()) {
            None
        } else if name == "matches" {
            (|input: ParseStream<'_>| self.visit_matches(input)).parse2(tokens).ok()
        } else if let Ok(list) = call.parse_body_with(Punctuated::parse_terminated) {
            Some(self.visit_list(&name, list))
        } else if let Ok(stmts) = call.parse_body_with(Block::parse_within) {
            let mut block = Block { brace_token: Default::default(), stmts };
            self.visit_block_mut(&mut block);
            let statements = block.stmts;
            Some(quote!(#(#statements)*))
        } else {
            None
        };
        if let Some(visited) = visited
            && self.replacements != replacements
        {
            replace_arguments(call, &name, visited);
        }
    }

    // None of these can name a variable of the enclosing function.
    fn visit_item_mut(&mut self, _: &mut Item) {}
    fn visit_type_mut(&mut self, _: &mut syn::Type) {}
    fn visit_path_mut(&mut self, _: &mut syn::Path) {}
    fn visit_attribute_mut(&mut self, _: &mut syn::Attribute) {}
    fn visit_expr_const_mut(&mut self, _: &mut syn::ExprConst) {}
}
