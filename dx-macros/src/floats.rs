//! Sends the inexact float methods in device code to `dx_std::math`.
//!
//! `x.sin()` is std's, whose bits depend on the platform's libm. A macro cannot see whether `x` is
//! a float, so it wraps each call of such a name in `__dx_float_method!`, which lets the type
//! checker decide. What is missed here stays std's, and dx-llvm refuses it.

use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::visit_mut::{self, VisitMut};
use syn::{
    Block, Expr, ExprMethodCall, ExprPath, ImplItem, Item, Lit, Macro, Result, Signature, Token,
    Type, UnOp, parse_quote_spanned,
};

/// The methods whose results IEEE 754 does not fix, without and with an argument.
const UNARY: &[&str] = &[
    "exp", "exp2", "exp_m1", "ln", "ln_1p", "log2", "log10", "cbrt", "sin", "cos", "tan", "asin",
    "acos", "atan", "sin_cos", "sinh", "cosh", "tanh", "asinh", "acosh", "atanh",
];
const BINARY: &[&str] = &["powi", "powf", "log", "hypot", "atan2"];

/// The first two do not evaluate their input, and `dx_fn!` has options of its own.
const UNTOUCHED_MACROS: &[&str] = &["stringify", "macro_rules", "dx_fn"];

/// Routes the float methods in a function's body. A `const fn` can call none.
pub fn route_function(signature: &Signature, body: &mut Block) {
    if signature.constness.is_none() {
        Router::default().visit_block_mut(body);
    }
}

/// Routes the float methods in an expression, and tells whether there were any candidates.
pub fn route_expr(expression: &mut Expr) -> bool {
    let mut router = Router::default();
    router.visit_expr_mut(expression);
    router.has_routed
}

#[derive(Default)]
struct Router {
    has_routed: bool,
}

impl VisitMut for Router {
    fn visit_expr_mut(&mut self, expression: &mut Expr) {
        match expression {
            // The routing is not `const`, and neither are the methods.
            Expr::Const(_) => {}
            Expr::Repeat(repeat) => self.visit_expr_mut(&mut repeat.expr),
            Expr::MethodCall(call) if may_be_inexact(call) => {
                // Routing turns a call into a macro, which would look like a place.
                let form = if may_be_place(&call.receiver) { quote!(place) } else { quote!(value) };
                visit_mut::visit_expr_method_call_mut(self, call);
                let ExprMethodCall { attrs, receiver, method, args, .. } = call;
                let argument = args.iter();
                *expression = parse_quote_spanned! {generated_at(method)=>
                    #(#attrs)*
                    ::dx_std::__dx_float_method!(#form, #receiver, #method #(, #argument)*)
                };
                self.has_routed = true;
            }
            Expr::Path(path) if let Some((float, method)) = inexact_path(path) => {
                let attrs = &path.attrs;
                *expression = parse_quote_spanned! {generated_at(method)=>
                    #(#attrs)* ::dx_std::math::#method::<#float>
                };
                self.has_routed = true;
            }
            _ => visit_mut::visit_expr_mut(self, expression),
        }
    }

    fn visit_macro_mut(&mut self, call: &mut Macro) {
        let Some(name) = call.path.segments.last().map(|last| last.ident.to_string()) else {
            return;
        };
        if UNTOUCHED_MACROS.contains(&&*name) {
            return;
        }
        let Ok(Some(routed)) = route_arguments.parse2(call.tokens.clone()) else { return };
        replace_arguments(call, &name, routed);
        self.has_routed = true;
    }

    /// Only the functions among nested items hold code that runs on the device.
    fn visit_item_mut(&mut self, item: &mut Item) {
        match item {
            Item::Fn(function) if function.sig.constness.is_none() => {
                self.visit_block_mut(&mut function.block);
            }
            Item::Impl(implementation) => {
                for item in &mut implementation.items {
                    if let ImplItem::Fn(method) = item
                        && method.sig.constness.is_none()
                    {
                        self.visit_block_mut(&mut method.block);
                    }
                }
            }
            _ => {}
        }
    }

    // The expressions in these are constants.
    fn visit_type_mut(&mut self, _: &mut Type) {}
    fn visit_pat_mut(&mut self, _: &mut syn::Pat) {}
    fn visit_generic_argument_mut(&mut self, _: &mut syn::GenericArgument) {}
    fn visit_attribute_mut(&mut self, _: &mut syn::Attribute) {}
}

/// Errors point at the user's method, and lints know that the code is a macro's.
fn generated_at(method: &Ident) -> Span {
    Span::call_site().located_at(method.span())
}

fn may_be_inexact(call: &ExprMethodCall) -> bool {
    let names = match call.args.first() {
        None => UNARY,
        Some(argument) if call.args.len() == 1 && may_be_number(argument) => BINARY,
        Some(_) => return false,
    };
    call.turbofish.is_none() && names.iter().any(|name| call.method == name)
}

fn may_be_number(expression: &Expr) -> bool {
    match expression {
        Expr::Lit(literal) => matches!(literal.lit, Lit::Int(_) | Lit::Float(_)),
        Expr::Array(_) | Expr::Closure(_) | Expr::Reference(_) => false,
        Expr::Struct(_) | Expr::Tuple(_) => false,
        _ => true,
    }
}

/// Whether the receiver may be a place expression, which a method may borrow, and which must
/// therefore not be moved first.
fn may_be_place(receiver: &Expr) -> bool {
    match receiver {
        Expr::Path(_) | Expr::Field(_) | Expr::Index(_) | Expr::Macro(_) => true,
        Expr::Unary(unary) => matches!(unary.op, UnOp::Deref(_)),
        Expr::Paren(inner) => may_be_place(&inner.expr),
        Expr::Group(inner) => may_be_place(&inner.expr),
        _ => false,
    }
}

/// The type and the method of a path such as `f32::sin` or `<f64>::exp`.
fn inexact_path(path: &ExprPath) -> Option<(&Ident, &Ident)> {
    fn names(path: &syn::Path) -> Vec<&Ident> {
        path.segments.iter().map(|segment| &segment.ident).collect()
    }
    fn names_of_type(ty: &Type) -> Option<Vec<&Ident>> {
        match ty {
            Type::Group(group) => names_of_type(&group.elem),
            Type::Path(ty) if ty.qself.is_none() => Some(names(&ty.path)),
            _ => None,
        }
    }
    let mut all = match &path.qself {
        None => Vec::new(),
        Some(qself) if qself.as_token.is_none() => names_of_type(&qself.ty)?,
        Some(_) => return None,
    };
    all.extend(names(&path.path));
    let (float, method) = match all[..] {
        [float, method] => (float, method),
        [_, module, float, method] if module == "primitive" => (float, method),
        _ => return None,
    };
    let is_inexact = UNARY.iter().chain(BINARY).any(|name| method == name);
    (is_inexact && (float == "f32" || float == "f64")).then_some((float, method))
}

/// Routes each stretch of a macro's input that is an expression between separators, and leaves the
/// other tokens as they are. It gives `None` if nothing changed.
fn route_arguments(input: ParseStream<'_>) -> Result<Option<TokenStream>> {
    let (mut tokens, mut has_routed) = (TokenStream::new(), false);
    while !input.is_empty() {
        let ahead = input.fork();
        if let Ok(mut expression) = ahead.parse::<Expr>()
            && is_at_separator(&ahead)
            && route_expr(&mut expression)
        {
            input.parse::<Expr>()?;
            expression.to_tokens(&mut tokens);
            has_routed = true;
        }
        while !is_at_separator(input) {
            tokens.extend([input.parse::<TokenTree>()?]);
        }
        let width = if input.peek(Token![=>]) { 2 } else { usize::from(!input.is_empty()) };
        for _ in 0..width {
            tokens.extend([input.parse::<TokenTree>()?]);
        }
    }
    Ok(has_routed.then_some(tokens))
}

/// Whether a macro's argument ends here. `if` counts, since it starts the guard of `matches!`.
fn is_at_separator(input: ParseStream<'_>) -> bool {
    input.is_empty()
        || input.peek(Token![,])
        || input.peek(Token![;])
        || input.peek(Token![=>])
        || input.peek(Token![if])
}

/// Replaces the arguments of a call of the macro `name` with their `rewritten` form.
///
/// An `assert!` with no message quotes its condition, which must read as the user wrote it. So it
/// gets that text as an explicit message.
pub fn replace_arguments(call: &mut Macro, name: &str, rewritten: TokenStream) {
    if matches!(name, "assert" | "debug_assert")
        && let Ok(arguments) =
            Punctuated::<Expr, Token![,]>::parse_terminated.parse2(rewritten.clone())
        && arguments.len() == 1
    {
        let condition = &arguments[0];
        let text = call.tokens.to_string().replace('{', "{{").replace('}', "}}");
        let message = format!("assertion failed: {}", text.trim_end_matches(','));
        call.tokens = quote!(#condition, #message);
    } else {
        call.tokens = rewritten;
    }
}
