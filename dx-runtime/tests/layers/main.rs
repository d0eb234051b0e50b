//! The runtime's imports point downwards only, and nothing above the backends asks which it has.

mod scan;

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use scan::{Import, Scan, root_imports};

/// The top-level modules of each layer, from the bottom up.
const LAYERS: [&[&str]; 8] = [
    &["error", "support", "types"],
    &["driver"],
    &["backend"],
    &["memory"],
    &["queue"],
    &["kernel"],
    &["device"],
    &["api"],
];

/// The text of each file, by its path in `src`.
type Sources = BTreeMap<String, String>;

fn sources() -> Sources {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let (mut sources, mut paths) = (Sources::new(), vec![root.clone()]);
    while let Some(path) = paths.pop() {
        if path.is_dir() {
            paths.extend(fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path()));
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            let name = path.strip_prefix(&root).unwrap().to_string_lossy().replace('\\', "/");
            sources.insert(name, fs::read_to_string(path).unwrap());
        }
    }
    sources
}

fn module_of(file: &str) -> Vec<String> {
    let path = file.trim_end_matches(".rs").trim_end_matches("/mod");
    path.split('/').map(str::to_owned).collect()
}

fn layer_of(top_module: &str) -> Option<usize> {
    LAYERS.iter().position(|modules| modules.contains(&top_module))
}

/// The layer that an absolute path leads to. Whatever else the root holds, such as the prelude or
/// a glob, may lead anywhere, and so counts as above them all.
fn layer_of_path(path: &[String], root: &[Import]) -> usize {
    let Some(first) = path.first() else { return LAYERS.len() };
    match root.iter().find(|import| import.name == *first) {
        // A name that leads to no layer is another crate's.
        Some(import) => layer_of(&import.path[0]).unwrap_or(0),
        None => layer_of(first).unwrap_or(LAYERS.len()),
    }
}

fn violations(sources: &Sources) -> Vec<String> {
    let root = root_imports(&sources["lib.rs"]);
    let (mut found, mut files) = (Vec::new(), Vec::new());
    for (file, text) in sources.iter().filter(|(file, _)| *file != "lib.rs") {
        let module = module_of(file);
        match layer_of(&module[0]) {
            Some(layer) => files.push((file, layer, Scan::of(&module, text))),
            None => found.push(format!("{file} is in no layer")),
        }
    }
    for (file, layer, scan) in &files {
        for path in scan.paths.iter().filter(|path| layer_of_path(path, &root) > *layer) {
            found.push(format!("{file} imports crate::{} from a higher layer", path.join("::")));
        }
        // A lower layer could call such methods with no import.
        for name in &scan.inherent_impls {
            if !files.iter().any(|(_, other, scan)| other == layer && scan.types.contains(name)) {
                found.push(format!("{file} adds methods to {name} of another layer"));
            }
        }
        if Some(*layer) > layer_of("backend") {
            for name in scan.backend_items.iter().filter(|name| *name != "ALL") {
                found.push(format!("{file} names Backend::{name}; use a field of Capabilities"));
            }
        }
    }
    found
}

#[test]
fn the_runtime_keeps_to_its_layers() {
    let found = violations(&sources());
    assert!(found.is_empty(), "\n{}", found.join("\n"));
}

/// What is wrong once `code` is added to a file.
fn violations_with(file: &str, code: &str) -> Vec<String> {
    let mut sources = sources();
    sources.entry(file.to_owned()).or_default().push_str(code);
    violations(&sources)
}

#[test]
fn an_upward_import_is_found_however_it_is_written() {
    let additions = [
        ("memory/pool.rs", "use crate::queue::QueueCore;", "queue::QueueCore"),
        ("memory/pool.rs", "use crate::{Error, Device as Owner};", "Device"),
        (
            "memory/pool.rs",
            "use crate::{error::{fail}, kernel::{launch::Launch}};",
            "kernel::launch::Launch",
        ),
        ("memory/pool.rs", "use super::super::queue;", "queue"),
        ("memory/mod.rs", "use super::Buffer;", "Buffer"),
        ("memory/mod.rs", "mod inner { use super::super::Launch; }", "Launch"),
        ("driver/mod.rs", "fn f(_: &crate::Queue) {}", "Queue"),
        ("driver/mod.rs", "use crate::cuda::Limit;", "cuda::Limit"),
        ("error/mod.rs", "macro_rules! m { () => { $crate::backend::find }; }", "backend::find"),
        ("backend/cuda/api.rs", "#[cfg(any())] use crate::memory::*;", "memory::*"),
        ("kernel/mod.rs", "use crate::*;", "*"),
        ("kernel/mod.rs", "use crate::prelude::Queue;", "prelude::Queue"),
        ("kernel/mod.rs", "use crate as root;", ""),
    ];
    for (file, code, path) in additions {
        let expected = format!("{file} imports crate::{path} from a higher layer");
        assert_eq!(violations_with(file, code), [expected], "{code}");
    }
}

#[test]
fn downward_imports_and_comments_pass() {
    let code =
        "/// See [`crate::Device`].\nuse crate::{Dim3, Error, driver::Span}; use super::pool;";
    assert_eq!(violations_with("memory/uses.rs", code), [""; 0]);
}

#[test]
fn the_ways_around_an_import_are_found() {
    assert_eq!(
        violations_with("api/queue.rs", "impl<A: Clone> Region<A> { fn f() {} }"),
        ["api/queue.rs adds methods to Region of another layer"]
    );
    assert_eq!(
        violations_with("queue/mod.rs", "fn f(it: Backend) -> bool { it == Backend::Cpu }"),
        ["queue/mod.rs names Backend::Cpu; use a field of Capabilities"]
    );
    assert_eq!(violations_with("extra.rs", ""), ["extra.rs is in no layer"]);
}
