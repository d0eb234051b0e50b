//! The names and types of a kernel's parameters, as text that is built at compile time.

use dx_abi::{Parameters, Shape};

use super::text::Text;

/// Returns a line `name:type` for each slot after the header's. Call it with an `N` of 0 to measure
/// the text, and then with that length to build it.
pub const fn describe<const N: usize>(parameters: Parameters) -> Text<N> {
    /// A dotted name as a linked list: the enclosing group's path, and the last segment.
    struct Path<'a>(Option<&'a Path<'a>>, &'a str);

    const fn name<const N: usize>(text: &mut Text<N>, path: &Path<'_>) {
        if let Some(outer) = path.0 {
            name(text, outer);
            text.push(".");
        }
        text.push(path.1);
    }

    const fn lines<const N: usize>(
        text: &mut Text<N>,
        outer: Option<&Path<'_>>,
        mut all: Parameters,
    ) {
        while let [(own, shape), rest @ ..] = all {
            let path = Path(outer, own);
            match *shape {
                Shape::Group(fields) => lines(text, Some(&path), fields),
                Shape::One(_, ty) => {
                    name(text, &path);
                    text.push(":").push(ty).push("\n");
                }
            }
            all = rest;
        }
    }

    let mut text = Text::EMPTY;
    lines(&mut text, None, parameters);
    text
}
