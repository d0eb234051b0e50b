//! Finding the kernel that a user means.

use anyhow::{Result, bail};
use dx_ptx::KernelInfo;

use crate::kernel_name::{KernelName, without_modules};

const MAX_LISTED: usize = 40;
const OTHER_TARGETS: &str = "--lib, --bin NAME and --example NAME look in another target, and a \
                             generic kernel is in the one that launches it";

/// The one kernel that `name` fits best.
pub fn find<'a, T: Copy>(name: &str, all: Vec<(&'a KernelInfo, T)>) -> Result<(&'a KernelInfo, T)> {
    let wanted = squeeze(name);
    // The first of these tests that any kernel passes decides, so the strictest comes first.
    let tests: [&dyn Fn(&KernelInfo) -> bool; 5] = [
        &|kernel| squeeze(&kernel.path) == wanted || kernel.entry == name,
        &|kernel| ends(&squeeze(&kernel.path), &wanted),
        &|kernel| ends(&short_types(&KernelName::of(kernel).path), &wanted),
        &|kernel| has_closure(&KernelName::of(kernel), &wanted),
        &|kernel| ends(kernel.path.split('<').next().unwrap_or_default(), &wanted),
    ];
    let having = |test: &dyn Fn(&KernelInfo) -> bool| -> Vec<_> {
        all.iter().copied().filter(|(kernel, _)| test(kernel)).collect()
    };
    match tests.into_iter().map(having).find(|found| !found.is_empty()).as_deref() {
        Some(&[found]) => Ok(found),
        Some(found) => bail!("`{name}` could be any of these; name one:{}", list(found)),
        None if all.is_empty() => bail!("there is no kernel here; {OTHER_TARGETS}"),
        None => {
            let part = wanted.split('<').next().unwrap_or_default().to_lowercase();
            let near = having(&|kernel| kernel.path.to_lowercase().contains(&part));
            let listed = list(if near.is_empty() { &all } else { &near });
            bail!("there is no kernel `{name}`; choose from:{listed}\nnote: {OTHER_TARGETS}")
        }
    }
}

fn ends(path: &str, end: &str) -> bool {
    path == end || path.ends_with(&format!("::{end}"))
}

/// Whether `wanted` is like `@21`, `@21:9` or `reduce_tiles@21:9+22:14`, and fits the kernel.
fn has_closure(kernel: &KernelName, wanted: &str) -> bool {
    let Some((path, positions)) = wanted.split_once('@') else { return false };
    let is_present = |position: &str| {
        let mut closures = kernel.closures.iter();
        closures.any(|(line, column)| {
            [line.to_string(), format!("{line}:{column}")].contains(&position.into())
        })
    };
    (path.is_empty() || ends(&kernel.path, path)) && positions.split('+').all(is_present)
}

/// The path without spaces, and without the `::` of a turbofish.
fn squeeze(path: &str) -> String {
    path.replace(' ', "").replace("::<", "<")
}

/// `demo::sum<Max>` for `demo::sum<demo::operators::Max>`.
fn short_types(path: &str) -> String {
    let path = squeeze(path);
    match path.split_once('<') {
        Some((function, arguments)) => format!("{function}<{}", without_modules(arguments)),
        None => path,
    }
}

/// A line for each kernel, up to [`MAX_LISTED`], with a name that `find` accepts.
fn list<T>(kernels: &[(&KernelInfo, T)]) -> String {
    let names =
        Vec::from_iter(kernels.iter().map(|(kernel, _)| KernelName::of(kernel).to_string()));
    let line = |((kernel, _), name): (&(&KernelInfo, T), &String)| {
        // Kernels in two blocks of one function have one name, as do those of a generic closure.
        // But each has its own entry.
        match names.iter().filter(|other| *other == name).count() {
            1 => format!("\n  {name}"),
            _ if name.contains('@') => format!("\n  {} ({name})", kernel.entry),
            _ => format!("\n  {} ({name} at line {})", kernel.entry, kernel.line),
        }
    };
    let mut lines: Vec<_> = kernels.iter().zip(&names).map(line).collect();
    lines.sort();
    if lines.len() > MAX_LISTED {
        let more = lines.split_off(MAX_LISTED).len();
        lines.push(format!("\n  and {more} more, which `cargo dx build-ptx` lists"));
    }
    lines.concat()
}
