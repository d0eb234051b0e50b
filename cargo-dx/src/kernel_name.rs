//! A kernel's name for people. Its path is a Rust type name, which for a chain of closures can fill
//! a screen.

use std::collections::BTreeSet;
use std::fmt;

use dx_ptx::KernelInfo;

/// The type in which `dx_fn!` records its line and column.
const AT: &str = "dx_std::closure::At<";
const CLOSURE: &str = "::{{closure}}";

pub struct KernelName {
    /// The kernel's path. It has no generic arguments if they hold closures.
    pub path: String,
    /// The line and column of each `dx_fn!` in it.
    pub closures: BTreeSet<(u32, u32)>,
    /// The functions in which those are written.
    functions: BTreeSet<String>,
}

impl KernelName {
    pub fn of(kernel: &KernelInfo) -> Self {
        let full = kernel.path.as_str();
        let mut all =
            Vec::from_iter(full.match_indices(AT).filter_map(|(at, _)| Closure::at(&full[at..])));
        // Some methods of `queue.iter` add closures of their own to the user's.
        let is_users = |closure: &Closure| !closure.function.starts_with("dx_kernels::");
        if all.iter().any(is_users) {
            all.retain(is_users);
        }
        let closures = BTreeSet::from_iter(all.iter().map(|it| (it.line, it.column)));
        let functions = all.into_iter().map(|closure| closure.function).collect();

        let mut path = match full.split_once('<') {
            Some((function, _)) if !closures.is_empty() => function.to_owned(),
            _ => full.to_owned(),
        };
        // The modules of `queue.iter`'s kernels and types are private.
        if kernel.is_open && full.starts_with("dx_kernels::") {
            path = format!("dx_kernels::{}", without_modules(&path));
        }
        Self { path, closures, functions }
    }

    /// What follows the `@`, as in `21:9+22:14`.
    fn positions(&self) -> String {
        let positions = self.closures.iter().map(|(line, column)| format!("{line}:{column}"));
        Vec::from_iter(positions).join("+")
    }
}

/// As in `demo::shift<f32>`, or `dx_kernels::for_each_tiles@21:9 (in demo::main)`.
impl fmt::Display for KernelName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.path)?;
        if !self.closures.is_empty() {
            let functions = Vec::from_iter(self.functions.iter().map(String::as_str)).join(", ");
            write!(f, "@{} (in {functions})", self.positions())?;
        }
        Ok(())
    }
}

/// `sum<Max>` for `demo::sum<demo::operators::Max>`.
pub fn without_modules(path: &str) -> String {
    let pieces = path.split_inclusive(['<', '[', '(', ',']);
    pieces.filter_map(|piece| piece.rsplit("::").next()).collect()
}

struct Closure {
    line: u32,
    column: u32,
    /// The path of the function around it, without generic arguments.
    function: String,
}

impl Closure {
    /// Reads `At<LINE,COLUMN,..>` and the next generic argument, which is the closure's own type.
    fn at(text: &str) -> Option<Self> {
        let mut numbers = text.strip_prefix(AT)?.split(',').map(|number| number.parse().ok());
        let (line, column) = (numbers.next()??, numbers.next()??);
        let outline = outline(text);
        let function = outline.split(',').nth(1)?.replace(CLOSURE, "");
        Some(Self { line, column, function: function.trim_matches(':').to_owned() })
    }
}

/// The rest of a list of generic arguments, without what is in brackets.
fn outline(arguments: &str) -> String {
    let (mut outline, mut depth) = (String::new(), 0);
    for character in arguments.replace("->", "").chars() {
        match character {
            '<' | '(' | '[' => depth += 1,
            '>' | ')' | ']' if depth == 0 => break,
            '>' | ')' | ']' => depth -= 1,
            _ if depth == 0 => outline.push(character),
            _ => {}
        }
    }
    outline
}
