//! Writes out what one kernel needs of a module, in the PTX that dx's parser reads.
//!
//! Every token stays on its line, so the parser's errors point into the user's text.

use std::collections::{BTreeSet, HashMap};

use super::expand::{self, BARRIER_COUNTER, Statement};
use super::outline::{Kind, Outline};
use super::scan::{Scanner, Token};

pub fn module(outline: &Outline<'_>, entry: &str) -> String {
    let mut text =
        format!(".version 6.3 .target sm_75 .address_size 64 .shared .b32 {BARRIER_COUNTER}; ");
    let mut line = 1;
    for item in needed(outline, entry).into_iter().map(|i| &outline.items[i]) {
        let tokens: Vec<_> = Scanner::new(item.text, item.line).map(respell).collect();
        let mut writer = Writer { text: String::new(), hoisted: String::new(), line };
        match item.kind {
            Kind::Function => writer.function(&tokens),
            Kind::Variable | Kind::File => writer.copy(&tokens),
        }
        // The hoisted declarations go on the function's first line, because a `.file` directive
        // just before it would swallow the rest of its own line.
        let start = writer.text.len() - writer.text.trim_start().len();
        writer.text.insert_str(start, &writer.hoisted);
        text += &writer.text;
        line = writer.line;
    }
    text
}

/// The items that the entry mentions, however indirectly, and every `.file`, whose name is empty.
fn needed(outline: &Outline<'_>, entry: &str) -> BTreeSet<usize> {
    let mut by_name: HashMap<&str, Vec<usize>> = HashMap::new();
    for (i, item) in outline.items.iter().enumerate() {
        by_name.entry(item.name).or_default().push(i);
    }
    let mut pending: Vec<_> =
        ["", entry].iter().filter_map(|name| by_name.remove(*name)).flatten().collect();
    let mut needed = BTreeSet::new();
    while let Some(i) = pending.pop() {
        needed.insert(i);
        let names = Scanner::new(outline.items[i].text, 0).filter(Token::is_name);
        pending.extend(names.filter_map(|name| by_name.remove(name.text)).flatten());
    }
    needed
}

/// Spells out `WARP_SZ`, and makes each `.const` variable `.global`. A constant may have a generic
/// address, which dx's OpenCL C gives only to statics.
fn respell(token: Token<'_>) -> Token<'_> {
    let text = match token.text {
        ".const" => ".global",
        "WARP_SZ" => "32",
        same => same,
    };
    Token { text, ..token }
}

fn joined(tokens: &[Token<'_>]) -> String {
    tokens.iter().map(|token| token.text).collect::<Vec<_>>().join(" ")
}

struct Writer {
    text: String,
    /// The function's own shared arrays and statics, which dx keeps in the module.
    hoisted: String,
    line: usize,
}

impl Writer {
    fn copy(&mut self, tokens: &[Token<'_>]) {
        for token in tokens {
            while self.line < token.line {
                self.text.push('\n');
                self.line += 1;
            }
            self.text.extend([token.text, " "]);
        }
    }

    fn function(&mut self, tokens: &[Token<'_>]) {
        let start = tokens.iter().position(|token| token.text == "{").unwrap_or(tokens.len());
        let (head, body) = tokens.split_at(start);
        for part in head.split_inclusive(|token| token.text == ";") {
            let pragma = part.iter().position(|token| token.text == ".pragma");
            self.copy(&part[..pragma.unwrap_or(part.len())]);
        }
        self.statements(body, 0);
    }

    /// `depth` counts the expansions that these are inside.
    fn statements(&mut self, mut tokens: &[Token<'_>], depth: usize) {
        while let Some(first) = tokens.first() {
            let len = match first.text {
                "{" | "}" => 1,
                ".loc" => tokens.iter().take_while(|token| token.line == first.line).count(),
                _ if tokens.get(1).is_some_and(|token| token.text == ":") => 2,
                _ => tokens
                    .iter()
                    .position(|token| token.text == ";")
                    .map_or(tokens.len(), |i| i + 1),
            };
            let statement;
            (statement, tokens) = tokens.split_at(len);
            if matches!(first.text, ".shared" | ".global" | ".extern") {
                self.hoisted += &joined(statement);
            } else if let Some(text) = expansion(statement, depth) {
                self.statements(&Scanner::new(&text, first.line).collect::<Vec<_>>(), depth + 1);
            } else {
                self.copy(statement);
            }
        }
    }
}

/// The text that replaces an instruction that the parser does not know, or would read inexactly.
fn expansion(tokens: &[Token<'_>], depth: usize) -> Option<String> {
    // A predicate becomes a branch past the expansion, so it is negated.
    let (guard, tokens) = match tokens {
        [at, not, on, rest @ ..] if (at.text, not.text) == ("@", "!") => (Some(("", on)), rest),
        [at, on, rest @ ..] if at.text == "@" => (Some(("!", on)), rest),
        _ => (None, tokens),
    };
    let [mnemonic, operands @ .., Token { text: ";", .. }] = tokens else { return None };
    let mut open = 0i64;
    let operands = operands.split(|token| {
        open += i64::from(token.text == "{") - i64::from(token.text == "}");
        open == 0 && token.text == ","
    });
    let operands = operands.map(joined).filter(|operand| !operand.is_empty()).collect();
    let text = expand::text(Statement::new(mnemonic.text, operands), depth)?;
    Some(match guard {
        Some((not, on)) => format!("{{ @{not}{} bra $dx_skip; {text} $dx_skip: }}", on.text),
        None => text,
    })
}
