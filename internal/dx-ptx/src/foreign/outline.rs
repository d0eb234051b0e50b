//! Splits a module into its functions and variables, without parsing their bodies.

use super::scan::{Scanner, Token};
use super::{Entry, Param};
use crate::error::{Error, Result};
use crate::syntax::literal;

#[derive(Default)]
pub struct Outline<'a> {
    pub items: Vec<Item<'a>>,
    pub entries: Vec<Entry>,
    pub has_64_bit_addresses: bool,
}

/// A declaration or a definition.
pub struct Item<'a> {
    pub kind: Kind,
    pub name: &'a str,
    pub text: &'a str,
    pub line: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Function,
    Variable,
    /// The path of a source file, which has no name.
    File,
}

struct Reader<'a> {
    scanner: Scanner<'a>,
    /// The line of the last token.
    line: usize,
}

impl<'a> Outline<'a> {
    pub fn of(text: &'a str) -> Result<Self> {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text).trim_end_matches('\0');
        if let Some((before, _)) = text.split_once('\0') {
            let line = before.matches('\n').count() + 1;
            let message = "it holds a NUL, so it is not PTX text".to_owned();
            return Err(Error::Syntax { line, message });
        }
        let mut reader = Reader { scanner: Scanner::new(text, 1), line: 1 };
        reader.take("`.version`", |token| token.text == ".version")?;
        reader.take("a version", |token| token.text.parse::<f32>().is_ok())?;
        reader.take("`.target`", |token| token.text == ".target")?;
        reader.take("a target", Token::is_name)?;
        while reader.eat(",") {
            reader.take("a target", Token::is_name)?;
        }
        let mut outline = Self::default();
        while let Some(first) = reader.peek() {
            let start = text.len() - reader.scanner.rest.len();
            if let Some((kind, name)) = reader.item(&mut outline)? {
                let text = &text[start..text.len() - reader.scanner.rest.len()];
                outline.items.push(Item { kind, name, text, line: first.line });
            }
        }
        Ok(outline)
    }
}

impl<'a> Reader<'a> {
    fn peek(&mut self) -> Option<Token<'a>> {
        self.scanner.skip_blanks();
        self.scanner.clone().next()
    }

    fn take(&mut self, what: &str, fits: impl Fn(&Token<'a>) -> bool) -> Result<Token<'a>> {
        let next = self.scanner.next();
        self.line = next.map_or(self.line, |token| token.line);
        match next {
            Some(token) if fits(&token) => Ok(token),
            Some(token) => {
                let found: String = token.text.chars().take(60).collect();
                self.error(format!("expected {what}, found `{}`", found.escape_debug()))
            }
            None => self.error(format!("expected {what}, but the text is cut short")),
        }
    }

    fn error<T>(&self, message: impl Into<String>) -> Result<T> {
        Err(Error::Syntax { line: self.line, message: message.into() })
    }

    fn eat(&mut self, text: &str) -> bool {
        self.peek().is_some_and(|token| token.text == text) && self.expect(text).is_ok()
    }

    fn expect(&mut self, text: &str) -> Result<()> {
        self.take(&format!("`{text}`"), |token| token.text == text).map(drop)
    }

    fn number(&mut self) -> Result<usize> {
        let value = |token: &Token<'_>| u32::try_from(literal(token.text)?.int()?).ok();
        let token = self.take("a whole number in range", |token| value(token).is_some())?;
        Ok(value(&token).unwrap_or_default() as usize)
    }

    /// Skips all tokens up to and including the next `end` that is not in nested braces.
    fn skip_to(&mut self, end: &str) -> Result<()> {
        let (what, mut depth) = (format!("`{end}`"), 0usize);
        loop {
            let fits = |token: &Token<'_>| {
                token.text.is_ascii() && token.text != ".entry" || token.text.starts_with('"')
            };
            match self.take(&what, fits)?.text {
                text if text == end && depth == 0 => return Ok(()),
                "{" => depth += 1,
                "}" if depth == 0 => return self.error(format!("expected {what}, found `}}`")),
                "}" => depth -= 1,
                _ => {}
            }
        }
    }

    /// Reads one statement of the module. Most that have no name matter to the driver alone.
    fn item(&mut self, outline: &mut Outline<'a>) -> Result<Option<(Kind, &'a str)>> {
        while [".visible", ".extern", ".weak", ".common"].iter().any(|word| self.eat(word)) {}
        let first = self.take("a directive", |token| token.is_directive() || token.is_name())?;
        match first.text {
            ".entry" => return Ok(Some((Kind::Function, self.entry(&mut outline.entries)?))),
            ".func" => {
                let name = self.declared_name()?;
                if self.eat("(") {
                    self.skip_to(")")?;
                }
                self.directives_and_body(|_, _| Ok(()))?;
                return Ok(Some((Kind::Function, name)));
            }
            ".global" | ".const" | ".shared" | ".local" | ".tex" => {
                let name = self.declared_name()?;
                self.skip_to(";")?;
                return Ok(Some((Kind::Variable, name)));
            }
            ".file" => {
                self.number()?;
                let is_string = |text: &str| text.len() > 1 && text.ends_with('"');
                self.take("a path", |token| is_string(token.text))?;
                while self.eat(",") {
                    self.take("a number", |token| literal(token.text).is_some())?;
                }
                return Ok(Some((Kind::File, "")));
            }
            ".address_size" => {
                let bits = self.take("32 or 64", |token| matches!(token.text, "32" | "64"))?;
                outline.has_64_bit_addresses = bits.text == "64";
            }
            ".section" => {
                self.skip_to("{")?;
                self.skip_to("}")?;
            }
            ".pragma" | ".alias" => self.skip_to(";")?,
            _ if first.is_name() && self.eat(":") => {}
            other => {
                return self
                    .error(format!("expected a function or a variable, found `{other:.60}`"));
            }
        }
        Ok(None)
    }

    /// The name that follows any attributes, types and results.
    fn declared_name(&mut self) -> Result<&'a str> {
        loop {
            let fits = |token: &Token<'_>| {
                token.is_name()
                    || token.is_directive()
                    || token.text == "("
                    || literal(token.text).is_some()
            };
            match self.take("a name", fits)? {
                token if token.is_name() => return Ok(token.text),
                token if token.text == "(" => {
                    let mut depth = 1;
                    while depth > 0 {
                        let text = self.take("`)`", |token| token.text != ";")?.text;
                        depth += i64::from(text == "(") - i64::from(text == ")");
                    }
                }
                _ => {}
            }
        }
    }

    /// Passes each directive after a function's parameters to `directive`, and skips the body.
    /// Returns whether there is a body.
    fn directives_and_body(
        &mut self,
        mut directive: impl FnMut(&str, &[usize]) -> Result<()>,
    ) -> Result<bool> {
        loop {
            let fits = |token: &Token<'_>| token.is_directive() || matches!(token.text, "{" | ";");
            match self.take("`{` or `;`", fits)?.text {
                ";" => return Ok(false),
                "{" => return self.skip_to("}").map(|()| true),
                ".pragma" => self.skip_to(";")?,
                name => {
                    let mut numbers = Vec::new();
                    if self.peek().is_some_and(|token| literal(token.text).is_some()) {
                        while numbers.is_empty() || self.eat(",") {
                            numbers.push(self.number()?);
                        }
                    }
                    directive(name, &numbers)?;
                }
            }
        }
    }

    fn entry(&mut self, entries: &mut Vec<Entry>) -> Result<&'a str> {
        let name = self.take("a kernel's name", Token::is_name)?.text;
        let mut params = Vec::new();
        if self.eat("(") && !self.eat(")") {
            while params.is_empty() || self.eat(",") {
                params.push(self.param()?);
            }
            self.expect(")")?;
        }
        let mut entry = Entry { name: name.to_owned(), params, block: None, max_threads: None };
        let line = self.line;
        let has_body = self.directives_and_body(|directive, numbers| {
            let size = [0, 1, 2].map(|axis| numbers.get(axis).copied().unwrap_or(1));
            let threads = size.iter().try_fold(1usize, |all, &axis| all.checked_mul(axis));
            let threads = threads.filter(|&all| all != 0 && (1..=3).contains(&numbers.len()));
            match directive {
                ".reqntid" | ".maxntid" if threads.is_none() => {
                    let message = format!("`{directive}` of `{name:.60}` is not a block's size");
                    return Err(Error::Syntax { line, message });
                }
                ".reqntid" => entry.block = Some(size),
                ".maxntid" => entry.max_threads = threads,
                _ => {}
            }
            Ok(())
        })?;
        if has_body {
            entries.push(entry);
        }
        Ok(name)
    }

    fn param(&mut self) -> Result<Param> {
        self.expect(".param")?;
        let mut found = None;
        let name = loop {
            let word = |token: &Token<'_>| token.is_directive() || token.is_name();
            let token = self.take("a parameter", word)?;
            match token.text.strip_prefix('.') {
                None => break token.text,
                Some("align") => drop(self.number()?),
                Some("ptr" | "global" | "const" | "shared" | "local") => {}
                Some(ty) if let (None, Some(bytes)) = (found, bytes_of(ty)) => {
                    found = Some((ty, bytes))
                }
                Some(other) => return self.error(format!("`.{other:.60}` is no parameter's type")),
            }
        };
        let Some((ty, bytes)) = found else { return self.error("a parameter has no type") };
        let mut param = Param { name: name.to_owned(), bytes, ty: ty.to_owned() };
        while self.eat("[") {
            let len = self.number()?;
            param.bytes = param.bytes.saturating_mul(len);
            param.ty += &format!("[{len}]");
            self.expect("]")?;
        }
        // The driver's own limit is half of this.
        if param.bytes > usize::from(u16::MAX) {
            return self.error("the parameter is too large");
        }
        Ok(param)
    }
}

fn bytes_of(ty: &str) -> Option<usize> {
    Some(match ty {
        "f16" | "bf16" => 2,
        "f16x2" | "bf16x2" => 4,
        "texref" | "samplerref" | "surfref" => 8,
        _ => crate::ir::Type::from_text(ty)?.bytes() as usize,
    })
}
