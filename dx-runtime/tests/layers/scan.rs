//! Finds what a source file names. It reads tokens, so it also sees the bodies of macros and the
//! code of every `cfg`, and never a comment or a string.

use proc_macro2::{Delimiter, TokenStream, TokenTree};

pub type Path = Vec<String>;

#[derive(Default)]
pub struct Scan {
    /// Each path that starts with `crate`, `super` or `self`, made absolute. A glob ends in `*`.
    pub paths: Vec<Path>,
    /// Each `Backend::Name`.
    pub backend_items: Vec<String>,
    /// The structs and enums that the file declares.
    pub types: Vec<String>,
    /// The types for which it has an `impl` of no trait.
    pub inherent_impls: Vec<String>,
}

impl Scan {
    pub fn of(module: &[String], text: &str) -> Self {
        let mut scan = Self::default();
        scan.visit(module, text.parse().expect("the file is Rust"));
        scan
    }

    fn visit(&mut self, module: &[String], tokens: TokenStream) {
        let tokens = Vec::from_iter(tokens);
        let word_at = |index: usize| tokens.get(index).and_then(word).unwrap_or_default();
        for (index, token) in tokens.iter().enumerate() {
            let (before, after) = (&tokens[..index], &tokens[index + 1..]);
            if let TokenTree::Group(group) = token {
                let mut inner = module.to_vec();
                if index >= 2 && word_at(index - 2) == "mod" {
                    inner.push(word_at(index - 1));
                }
                self.visit(&inner, group.stream());
            }
            let is_renamed = index >= 1 && word_at(index - 1) == "use";
            let starts_path = (is_separator(after) || is_renamed)
                && !is_separator(&before[index.saturating_sub(2)..]);
            match word_at(index).as_str() {
                "crate" | "super" | "self" if starts_path => {
                    self.paths
                        .extend(use_tree(module, &tokens[index..]).into_iter().map(|it| it.path));
                }
                "Backend" if is_separator(after) => self.backend_items.push(word_at(index + 3)),
                "struct" | "enum" => self.types.push(word_at(index + 1)),
                "impl" if before.last().is_none_or(ends_item) => {
                    self.inherent_impls.extend(inherent_type(after));
                }
                _ => {}
            }
        }
    }
}

/// One leaf of a `use` tree.
pub struct Import {
    pub path: Path,
    /// What it is called where it is imported.
    pub name: String,
}

/// The imports at the top level of the crate's root.
pub fn root_imports(text: &str) -> Vec<Import> {
    let tokens = Vec::from_iter(text.parse::<TokenStream>().expect("the file is Rust"));
    let uses = (0..tokens.len()).filter(|&index| word(&tokens[index]).as_deref() == Some("use"));
    uses.flat_map(|index| use_tree(&[], &tokens[index + 1..])).collect()
}

/// Expands the path or `use` tree at the start of `tokens`, relative to `prefix`.
fn use_tree(prefix: &[String], tokens: &[TokenTree]) -> Vec<Import> {
    let mut path = prefix.to_vec();
    match tokens.first() {
        Some(TokenTree::Group(group)) => {
            let tokens = Vec::from_iter(group.stream());
            let branches = tokens.split(|token| is_punct(token, ','));
            return branches.flat_map(|branch| use_tree(prefix, branch)).collect();
        }
        Some(first) => match first.to_string().as_str() {
            "crate" => path.clear(),
            "super" => drop(path.pop()),
            "self" => {}
            segment => path.push(segment.to_owned()),
        },
        None => return Vec::new(),
    }
    let name = match &tokens[1..] {
        rest if is_separator(rest) => return use_tree(&path, &rest[2..]),
        [keyword, alias, ..] if word(keyword).as_deref() == Some("as") => alias.to_string(),
        _ => path.last().cloned().unwrap_or_default(),
    };
    vec![Import { path, name }]
}

/// The type of an inherent `impl`, from the tokens after that keyword.
fn inherent_type(tokens: &[TokenTree]) -> Option<String> {
    let (mut depth, mut name) = (0, None);
    for token in tokens.iter().take_while(|token| !is_body(token)) {
        depth += i32::from(is_punct(token, '<')) - i32::from(is_punct(token, '>'));
        match word(token) {
            // A macro's argument could be any type.
            _ if depth == 0 && is_punct(token, '$') => return None,
            Some(word) if depth == 0 && word == "for" => return None,
            Some(word) if depth == 0 && word == "where" => break,
            Some(word) if depth == 0 => name = Some(word),
            _ => {}
        }
    }
    name
}

fn is_body(token: &TokenTree) -> bool {
    matches!(token, TokenTree::Group(group) if group.delimiter() == Delimiter::Brace)
}

/// Whether an item may follow the token, which ends another item or an attribute.
fn ends_item(token: &TokenTree) -> bool {
    match token {
        TokenTree::Group(group) => group.delimiter() != Delimiter::Parenthesis,
        _ => is_punct(token, ';'),
    }
}

fn word(token: &TokenTree) -> Option<String> {
    matches!(token, TokenTree::Ident(_)).then(|| token.to_string())
}

fn is_punct(token: &TokenTree, wanted: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == wanted)
}

/// Whether the tokens start with `::`.
fn is_separator(tokens: &[TokenTree]) -> bool {
    matches!(tokens, [first, second, ..] if is_punct(first, ':') && is_punct(second, ':'))
}
