//! Expressions, as chains of steps that are applied to a variable.
//!
//! A step has no type of its own. So a chain stays valid when one of its casts or constants is
//! changed, which gives a *sibling*: an expression that a compiler may wrongly take for the same
//! value, or for one at a fixed distance.

use super::integer::Type;

#[derive(Clone)]
pub struct Variable {
    pub name: String,
    pub ty: Type,
}

#[derive(Clone)]
pub enum Operand {
    Constant(i128),
    Variable(Variable),
}

#[derive(Clone)]
pub enum Step {
    Cast(Type),
    /// A template of [`forms`](super::forms), and its other operand.
    Apply(&'static str, Operand),
}

#[derive(Clone)]
pub struct Chain {
    pub root: Variable,
    /// The first step is a cast, perhaps to the root's own type.
    pub steps: Vec<Step>,
}

/// Rust source that needs no further parentheses, and its type.
#[derive(Clone)]
pub struct Expression {
    pub text: String,
    pub ty: Type,
}

impl Chain {
    /// The type of the value after the first `steps` steps.
    pub fn type_after(&self, steps: usize) -> Type {
        let cast = |step: &Step| if let Step::Cast(ty) = step { Some(*ty) } else { None };
        self.steps[..steps].iter().rev().find_map(cast).unwrap_or(self.root.ty)
    }

    pub fn ty(&self) -> Type {
        self.type_after(self.steps.len())
    }

    pub fn expression(&self) -> Expression {
        self.steps.iter().fold(self.root.expression(), |value, step| match step {
            Step::Cast(ty) => value.cast(*ty),
            Step::Apply(form, operand) => {
                Expression { text: value.fill(form, operand), ty: value.ty }
            }
        })
    }
}

impl Variable {
    pub fn expression(&self) -> Expression {
        Expression { text: self.name.clone(), ty: self.ty }
    }
}

impl Expression {
    pub fn cast(&self, ty: Type) -> Self {
        if ty == self.ty {
            return self.clone();
        }
        Self { text: format!("({} as {ty})", self.text), ty }
    }

    /// Fills in a template, with this expression as `{v}`.
    pub fn fill(&self, form: &str, operand: &Operand) -> String {
        let ty = self.ty;
        let (other, amount) = match operand {
            Operand::Constant(number) => {
                (ty.literal(*number), format!("{}u32", number.rem_euclid(ty.bits.into())))
            }
            Operand::Variable(variable) => {
                (variable.expression().cast(ty).text, variable.name.clone())
            }
        };
        let text = (form.replace("{w}", &other).replace("{n}", &amount))
            .replace("{T}", &ty.to_string())
            .replace("{S}", &Type::new(true, ty.bits).to_string())
            .replace("{U}", &Type::new(false, ty.bits).to_string())
            .replace("{BITS} - 1", &(ty.bits - 1).to_string())
            .replace("{BITS}", &ty.bits.to_string());
        if form.matches("{v}").count() > 1 && self.text.starts_with('(') {
            format!("({{ let v = {}; {} }})", self.text, text.replace("{v}", "v"))
        } else {
            format!("({})", text.replace("{v}", &self.text))
        }
    }
}
