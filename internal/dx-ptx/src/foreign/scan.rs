//! The tokens of any PTX. Unlike the parser's lexer, it gives them no meaning and never fails.

#[derive(Clone, Copy)]
pub struct Token<'a> {
    pub text: &'a str,
    pub line: usize,
}

impl Token<'_> {
    pub fn is_directive(&self) -> bool {
        self.text.starts_with('.')
    }

    pub fn is_name(&self) -> bool {
        self.text.starts_with(|c: char| c.is_ascii_alphabetic() || "_$%".contains(c))
    }
}

#[derive(Clone)]
pub struct Scanner<'a> {
    pub rest: &'a str,
    line: usize,
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a str, line: usize) -> Self {
        Self { rest: text, line }
    }

    /// Passes over white space and comments, but stops at a comment that is never closed.
    pub fn skip_blanks(&mut self) {
        loop {
            let len = match self.rest.as_bytes() {
                [b'\n', ..] => {
                    self.line += 1;
                    1
                }
                [byte, ..] if byte.is_ascii_whitespace() => 1,
                // A preprocessor's `#line` and old debug data's `@@DWARF` also end with their line.
                [b'/', b'/', ..] | [b'#', ..] | [b'@', b'@', ..] => {
                    self.rest.find('\n').unwrap_or(self.rest.len())
                }
                [b'/', b'*', ..] if let Some((comment, _)) = self.rest[2..].split_once("*/") => {
                    self.line += comment.matches('\n').count();
                    comment.len() + 4
                }
                _ => return,
            };
            self.rest = &self.rest[len..];
        }
    }
}

fn is_inner(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$'
}

/// A directive ends at the next dot, as `.reg.b32` is two. An instruction keeps its modifiers.
fn word_len(bytes: &[u8]) -> usize {
    let mut len = 1;
    loop {
        len += match bytes[len..] {
            [byte, ..] if is_inner(byte) || byte == b'.' && bytes[0] != b'.' => 1,
            [b':', b':', ..] => 2,
            _ => return len,
        }
    }
}

/// A string that is not closed ends with its line.
fn string_len(bytes: &[u8]) -> usize {
    let mut len = 1;
    loop {
        len += match bytes[len..] {
            [] | [b'\n', ..] => return len,
            [b'"', ..] => return len + 1,
            [b'\\', b'"' | b'\\', ..] => 2,
            _ => 1,
        }
    }
}

impl<'a> Iterator for Scanner<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        self.skip_blanks();
        let bytes = self.rest.as_bytes();
        let len = match *bytes {
            [first, ..] if is_inner(first) || first == b'.' || first == b'%' => word_len(bytes),
            [b'"', ..] => string_len(bytes),
            [b'/', b'*', ..] => {
                self.rest = "";
                return Some(Token { text: "/*", line: self.line });
            }
            _ => self.rest.chars().next()?.len_utf8(),
        };
        let text;
        (text, self.rest) = self.rest.split_at(len);
        Some(Token { text, line: self.line })
    }
}
