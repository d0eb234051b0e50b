//! The instructions that rustc never emits, each as a template of those that it does.
//!
//! In a template, `$0` to `$9` are the operands, `$p` is the predicate of a `d|p`, and `$b` is the
//! base of the address. `#w0`, `#x0` and `#q0` are the first of its own 16 registers of 32 bits, of
//! 64 bits and for predicates. Any other `#name` is a label of its own. A template writes `$0`
//! last, as that may be an input too, and may use other templates.

mod float;
mod integer;
mod memory;
mod rounding;
mod warp;

pub use warp::BARRIER_COUNTER;

/// Valid PTX goes through fewer templates than this, one inside another.
const MAX_DEPTH: usize = 8;

pub struct Statement<'a> {
    /// The mnemonic, split at its dots.
    parts: Vec<&'a str>,
    /// Each operand has a space between its tokens, as in `[ %rd1 + 4 ]`.
    operands: Vec<String>,
    /// The second result of a `d|p`.
    predicate: Option<String>,
}

impl<'a> Statement<'a> {
    pub fn new(mnemonic: &'a str, mut operands: Vec<String>) -> Self {
        let predicate = operands.first_mut().and_then(|first| {
            let predicate = first.split_off(first.find(" | ")?);
            Some(predicate[" | ".len()..].to_owned())
        });
        Self { parts: mnemonic.split('.').collect(), operands, predicate }
    }

    fn has(&self, modifier: &str) -> bool {
        self.parts.contains(&modifier)
    }

    fn without(&self, modifier: &str) -> String {
        let parts = self.parts.iter().filter(|&&part| part != modifier);
        parts.copied().collect::<Vec<_>>().join(".")
    }

    /// A template with another mnemonic and the same operands, except those that `change` replaces.
    fn with(&self, mnemonic: &str, change: impl Fn(usize) -> Option<String>) -> String {
        let operand = |i| {
            let both = if i == 0 && self.predicate.is_some() { "|$p" } else { "" };
            change(i).unwrap_or_else(|| format!("${i}")) + both
        };
        let operands: Vec<_> = (0..self.operands.len()).map(operand).collect();
        format!("{mnemonic} {};", operands.join(", "))
    }

    fn renamed(&self, mnemonic: &str) -> String {
        self.with(mnemonic, |_| None)
    }
}

/// The statement's expansion. Returns `None` if there is no template, or if the template does not
/// mention every operand.
pub fn text(mut statement: Statement<'_>, depth: usize) -> Option<String> {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_:".contains(c);
    if depth == MAX_DEPTH
        || statement.operands.len() > 10
        || !statement.parts.concat().chars().all(is_plain)
    {
        return None;
    }
    let template = negation(&mut statement).or_else(|| {
        [memory::template, float::template, rounding::template, integer::template, warp::template]
            .iter()
            .find_map(|template| template(&statement))
    })?;

    let Statement { operands, predicate, .. } = &statement;
    let mut text = format!(
        "{{ .reg .b32 %dx{depth}w<16>; .reg .b64 %dx{depth}x<16>; .reg .pred %dx{depth}q<16>; "
    );
    let mut chars = template.chars();
    while let Some(c) = chars.next() {
        match c {
            '#' => text += &format!("%dx{depth}"),
            '$' => match chars.next()? {
                'p' => text += predicate.as_ref()?,
                'b' => {
                    text += operands.iter().find_map(|a| a.strip_prefix("[ "))?.split(' ').next()?
                }
                digit => text += operands.get(digit.to_digit(10)? as usize)?,
            },
            '\n' => text.push(' '),
            _ => text.push(c),
        }
    }
    let uses_all = (0..operands.len()).all(|i| template.contains(&format!("${i}")))
        && (predicate.is_none() || template.contains("$p"));
    (uses_all || template.is_empty()).then(|| text + " }")
}

/// The template that computes a negated predicate operand, `!p`, into a register first.
fn negation(statement: &mut Statement<'_>) -> Option<String> {
    let at = statement.operands.iter().position(|operand| operand.starts_with("! "))?;
    let name = statement.operands[at]["! ".len()..].to_owned();
    if name.contains(' ') {
        return None;
    }
    statement.operands[at] = name;
    let rest = statement.with(&statement.parts.join("."), |i| (i == at).then(|| "#q0".to_owned()));
    Some(format!("not.pred #q0, ${at}; {rest}"))
}
