//! Tokens, read one at a time.

use winnow::Parser;
use winnow::ascii::{multispace1, take_escaped, till_line_ending};
use winnow::combinator::{alt, delimited, opt, repeat};
use winnow::error::EmptyError;
use winnow::token::{any, one_of, take_till, take_until, take_while};

use super::{COLD_MARKER, FALLBACK_MARKER, HIDDEN_MARKER};
use crate::error::{Error, Result};
use crate::ir::Operand;
use crate::kernel::MARK;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Token<'a> {
    /// A name, an instruction with its modifiers, or a directive with its dot.
    Word(&'a str),
    Number(&'a str),
    /// A string without its quotes, still escaped.
    Text(&'a str),
    Punct(char),
    /// The comment that describes a kernel.
    Kernel(&'a str),
    /// The comment [`FALLBACK_MARKER`].
    Fallback,
    /// The comment [`COLD_MARKER`].
    Cold,
    /// [`HIDDEN_MARKER`]. The rest of its line is read as if it were no comment.
    Hidden,
    /// Something that starts no token.
    Invalid,
    End,
}

fn token<'a>(input: &mut &'a str) -> Result<Token<'a>, EmptyError> {
    let inner = |c: char| c.is_ascii_alphanumeric() || "_$.".contains(c);
    let first = |c: char| c.is_ascii_alphabetic() || "_$.%".contains(c);
    let text = take_escaped(take_till(1.., ['"', '\\', '\n']), '\\', any);
    alt((
        (
            one_of(first),
            take_while(0.., inner),
            repeat::<_, _, (), _, _>(0.., ("::", take_while(1.., inner))),
        )
            .take()
            .map(Token::Word),
        one_of(|c| ",;[]{}()+-<>=@!:|".contains(c)).map(Token::Punct),
        (one_of('0'..='9'), take_while(0.., inner)).take().map(Token::Number),
        delimited('"', opt(text).take(), '"').map(Token::Text),
        (MARK, till_line_ending).take().map(Token::Kernel),
        FALLBACK_MARKER.value(Token::Fallback),
        COLD_MARKER.value(Token::Cold),
        HIDDEN_MARKER.value(Token::Hidden),
    ))
    .parse_next(input)
}

fn blank(input: &mut &str) -> Result<(), EmptyError> {
    let line_comment = ("//", take_till(0.., '\n')).take().verify(|text: &str| {
        let has_marker = text.starts_with(MARK) || text.starts_with(HIDDEN_MARKER);
        !has_marker && ![FALLBACK_MARKER, COLD_MARKER].contains(&text.trim_end())
    });
    let block_comment = ("/*", take_until(0.., "*/"), "*/").take();
    repeat(0.., alt((multispace1, line_comment, block_comment)).void()).parse_next(input)
}

pub struct Tokens<'a> {
    rest: &'a str,
    pub next: Token<'a>,
    /// The line of `next`.
    pub line: usize,
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut tokens = Self { rest: text, next: Token::End, line: 1 };
        tokens.take();
        tokens
    }

    /// Returns `next` and moves on, though never past the end or an invalid token.
    pub fn take(&mut self) -> Token<'a> {
        let skipped = blank.take().parse_next(&mut self.rest).unwrap_or_default();
        // The end belongs to the line of the last token.
        if !self.rest.is_empty() {
            self.line += skipped.bytes().filter(|&byte| byte == b'\n').count();
        }
        let mut rest = self.rest;
        let following = match token(&mut rest) {
            Ok(token) => {
                self.rest = rest;
                token
            }
            Err(_) if self.rest.is_empty() => Token::End,
            Err(_) => Token::Invalid,
        };
        std::mem::replace(&mut self.next, following)
    }

    pub fn error<T>(&self, message: impl Into<String>) -> Result<T> {
        Err(Error::Syntax { line: self.line, message: message.into() })
    }

    pub fn expected<T>(&self, what: &str) -> Result<T> {
        let found = match self.next {
            Token::Word(text) | Token::Number(text) | Token::Text(text) => format!("`{text:.60}`"),
            Token::Punct(c) => format!("`{c}`"),
            Token::Kernel(_) => "a kernel's description".to_owned(),
            Token::Cold => format!("`{COLD_MARKER}`"),
            Token::Fallback => format!("`{FALLBACK_MARKER}`"),
            Token::Hidden => format!("`{HIDDEN_MARKER}`"),
            Token::Invalid => format!("{:?}", self.rest.chars().next().unwrap_or_default()),
            Token::End => "the end".to_owned(),
        };
        self.error(format!("expected {what}, found {found}"))
    }

    fn eat_token(&mut self, token: Token<'_>) -> bool {
        let matches = self.next == token;
        if matches {
            self.take();
        }
        matches
    }

    pub fn eat(&mut self, punct: char) -> bool {
        self.eat_token(Token::Punct(punct))
    }

    pub fn eat_word(&mut self, word: &str) -> bool {
        self.eat_token(Token::Word(word))
    }

    pub fn expect(&mut self, punct: char) -> Result<()> {
        if self.eat(punct) { Ok(()) } else { self.expected(&format!("`{punct}`")) }
    }

    /// Takes the next token if `read` accepts it. Otherwise the error says that `what` was
    /// expected.
    pub fn read<T>(&mut self, what: &str, read: impl FnOnce(Token<'a>) -> Option<T>) -> Result<T> {
        let Some(value) = read(self.next) else { return self.expected(what) };
        self.take();
        Ok(value)
    }

    /// A word that is not a directive.
    pub fn name(&mut self) -> Result<&'a str> {
        self.read("a name", |token| match token {
            Token::Word(word) if !word.starts_with('.') => Some(word),
            _ => None,
        })
    }

    pub fn number<T: TryFrom<i64>>(&mut self) -> Result<T> {
        self.read("a whole number in range", |token| match token {
            Token::Number(text) => literal(text)?.int()?.try_into().ok(),
            _ => None,
        })
    }

    /// Items with commas between them, up to and including `close`.
    pub fn list<T>(
        &mut self,
        close: char,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() && !self.eat(',') {
                return self.expected(&format!("`,` or `{close}`"));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Passes over all that comes before the next `end`, without reading it.
    pub fn skip_to(&mut self, end: char) {
        if self.next != Token::Punct(end) {
            let (skipped, rest) =
                self.rest.split_at(self.rest.find(end).unwrap_or(self.rest.trim_end().len()));
            (self.line, self.rest) = (self.line + skipped.matches('\n').count(), rest);
            self.take();
        }
    }

    /// Passes over what is left of a directive that ends with its line.
    pub fn skip_line(&mut self, line: usize) {
        while self.line == line && !matches!(self.next, Token::End | Token::Invalid) {
            self.take();
        }
    }
}

/// An integer, or a float in hexadecimal.
pub fn literal(text: &str) -> Option<Operand> {
    let digits =
        |text: &str, radix| u64::from_str_radix(text.strip_suffix('U').unwrap_or(text), radix).ok();
    Some(match text.split_at_checked(2) {
        Some(("0f" | "0F", hex)) if hex.len() == 8 => Operand::F32(digits(hex, 16)? as u32),
        Some(("0d" | "0D", hex)) if hex.len() == 16 => Operand::F64(digits(hex, 16)?),
        Some(("0x" | "0X", hex)) => Operand::Int(digits(hex, 16)? as i64),
        Some(("0b" | "0B", binary)) => Operand::Int(digits(binary, 2)? as i64),
        _ => Operand::Int(digits(text, if text.starts_with('0') { 8 } else { 10 })? as i64),
    })
}
