//! A parser for Rust's format strings.

pub enum Piece {
    Text(String),
    Placeholder {
        argument: Argument,
        /// The fill, the alignment, the sign, `#`, `0` and the type, with a space for each of the
        /// middle four that is absent. Format 1 of the stored PTX file fixes this spelling.
        style: String,
        width: Option<Count>,
        precision: Option<Count>,
    },
}

pub enum Argument {
    Position(usize),
    Name(String),
}

pub enum Count {
    Literal(usize),
    From(Argument),
}

/// Splits a format string into pieces. It returns `None` for a malformed one, and for `{:p}`, whose
/// value would differ between backends.
pub fn parse(mut rest: &str) -> Option<Vec<Piece>> {
    let (mut pieces, mut text, mut next) = (Vec::new(), String::new(), 0);
    while let Some(brace) = rest.find(['{', '}']) {
        text += &rest[..brace];
        rest = &rest[brace..];
        if rest.starts_with("{{") || rest.starts_with("}}") {
            text += &rest[..1];
            rest = &rest[2..];
        } else {
            rest = rest.strip_prefix('{')?;
            pieces.extend([
                Piece::Text(std::mem::take(&mut text)),
                placeholder(&mut rest, &mut next)?,
            ]);
        }
    }
    pieces.push(Piece::Text(text + rest));
    pieces.retain(|piece| !matches!(piece, Piece::Text(text) if text.is_empty()));
    Some(pieces)
}

/// Parses what follows a `{`. `next` is the position of the next implicit argument.
fn placeholder(rest: &mut &str, next: &mut usize) -> Option<Piece> {
    let mut take_next = || Argument::Position(std::mem::replace(next, *next + 1));
    let named = argument(rest);
    *rest = rest.trim_start();
    let (mut style, mut width, mut precision) = (" ".repeat(5), None, None);
    if eat(rest, ":").is_some() {
        // Any character is the fill if an alignment follows it.
        let has_fill = rest.chars().nth(1).is_some_and(|second| "<^>".contains(second));
        let fill = if has_fill { take_char(rest) } else { None };
        let [align, sign, alternate] = ["<^>", "+-", "#"].map(|choices| eat(rest, choices));
        let zero = if rest.starts_with("0$") { None } else { eat(rest, "0") };
        style = [fill, align, sign, alternate, zero]
            .map(|flag| flag.unwrap_or(' '))
            .into_iter()
            .collect();
        width = count(rest);
        if eat(rest, ".").is_some() {
            precision =
                if eat(rest, "*").is_some() { Some(Count::From(take_next())) } else { count(rest) };
        }
        style.extend([eat(rest, "xXobeE"), eat(rest, "?")].into_iter().flatten());
    }
    *rest = rest.trim_start().strip_prefix('}')?;
    Some(Piece::Placeholder { argument: named.unwrap_or_else(take_next), style, width, precision })
}

/// Consumes the next character if it is one of `choices`.
fn eat(rest: &mut &str, choices: &str) -> Option<char> {
    if rest.starts_with(|first: char| choices.contains(first)) { take_char(rest) } else { None }
}

fn take_char(rest: &mut &str) -> Option<char> {
    let first = rest.chars().next()?;
    *rest = &rest[first.len_utf8()..];
    Some(first)
}

fn argument(rest: &mut &str) -> Option<Argument> {
    let numbered = rest.starts_with(|first: char| first.is_ascii_digit());
    let part_of =
        |c: char| if numbered { c.is_ascii_digit() } else { c.is_alphanumeric() || c == '_' };
    let (word, after) = rest.split_at(rest.find(|c| !part_of(c))?);
    let found = match word {
        "" | "_" | "crate" | "super" | "Self" => return None,
        _ if numbered => Argument::Position(word.parse().ok()?),
        _ => Argument::Name(word.to_owned()),
    };
    *rest = after;
    Some(found)
}

/// Parses a width or a precision: `8`, `1$` or `name$`.
fn count(rest: &mut &str) -> Option<Count> {
    let mut after = *rest;
    let count = match (argument(&mut after)?, eat(&mut after, "$")) {
        (argument, Some(_)) => Count::From(argument),
        (Argument::Position(number), None) => Count::Literal(number),
        // A name with no `$` is the format's type, such as `x`.
        (Argument::Name(_), None) => return None,
    };
    *rest = after;
    Some(count)
}
