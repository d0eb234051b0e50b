//! Finding the kernel that a user means.

use anyhow::{Result, bail};
use dx_ptx::KernelInfo;

const MAX_LISTED: usize = 40;

/// The one kernel that `name` fits best.
pub fn find<'a, T: Copy>(name: &str, all: Vec<(&'a KernelInfo, T)>) -> Result<(&'a KernelInfo, T)> {
    let wanted = squeeze(name);
    let ends = |path: &str, end: &str| path == end || path.ends_with(&format!("::{end}"));
    let tests: [&dyn Fn(&KernelInfo) -> bool; 4] = [
        &|kernel| squeeze(&kernel.path) == wanted || kernel.entry == name,
        &|kernel| ends(&squeeze(&kernel.path), &wanted),
        &|kernel| ends(&short_types(&kernel.path), &wanted),
        &|kernel| ends(kernel.path.split('<').next().unwrap_or_default(), &wanted),
    ];
    let having = |test: &dyn Fn(&KernelInfo) -> bool| -> Vec<_> {
        all.iter().copied().filter(|(kernel, _)| test(kernel)).collect()
    };
    match tests.into_iter().map(having).find(|found| !found.is_empty()).as_deref() {
        Some(&[found]) => Ok(found),
        Some(found) => bail!("`{name}` could be any of these; name one:{}", list(found)),
        None if all.is_empty() => bail!("the library has no `#[dx_global]` function"),
        None => {
            let part = wanted.split('<').next().unwrap_or_default().to_lowercase();
            let near = having(&|kernel| kernel.path.to_lowercase().contains(&part));
            let listed = list(if near.is_empty() { &all } else { &near });
            bail!("there is no kernel `{name}`; choose from:{listed}")
        }
    }
}

/// Without spaces or a turbofish.
fn squeeze(path: &str) -> String {
    path.replace(' ', "").replace("::<", "<")
}

/// `demo::sum<Max>` for `demo::sum<demo::operators::Max>`.
fn short_types(path: &str) -> String {
    let path = squeeze(path);
    let mut pieces = path.split_inclusive(['<', '[', '(', ',']);
    let function = pieces.next().into_iter();
    function.chain(pieces.filter_map(|piece| piece.rsplit("::").next())).collect()
}

fn list<T>(kernels: &[(&KernelInfo, T)]) -> String {
    let line = |(kernel, _): &(&KernelInfo, T)| {
        // Kernels in two blocks of one function have one path, but each has its own entry.
        match kernels.iter().filter(|(other, _)| other.path == kernel.path).count() {
            1 => format!("\n  {}", kernel.path),
            _ => format!("\n  {} ({} at line {})", kernel.entry, kernel.path, kernel.line),
        }
    };
    let mut lines: Vec<_> = kernels.iter().map(line).collect();
    lines.sort();
    if lines.len() > MAX_LISTED {
        let more = lines.split_off(MAX_LISTED).len();
        lines.push(format!("\n  and {more} more, which `cargo dx build-ptx` lists"));
    }
    lines.concat()
}
