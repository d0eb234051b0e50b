//! Misuse is a compile error at the user's line that says what to write instead.
//!
//! In `tests/misuse`, a line that must fail ends in `//~ ERROR` and a part of the message.

use std::collections::BTreeMap;
use std::iter::successors;

use serde_json::Value;

use crate::project::{Outcome, Project, dx, needs_rust_src};

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// All that a diagnostic says, without the source lines, which hold the expectations.
fn words(diagnostic: &Value) -> String {
    let labels = items(&diagnostic["spans"]).iter().map(|span| &span["label"]);
    let own = labels.chain([&diagnostic["message"]]).filter_map(Value::as_str).map(String::from);
    own.chain(items(&diagnostic["children"]).iter().map(words)).collect::<Vec<_>>().join("\n")
}

/// The line of `file` at which a diagnostic points, directly or through a macro's expansion.
fn line_in(file: &str, diagnostic: &Value) -> Option<usize> {
    let primary = items(&diagnostic["spans"]).iter().find(|span| span["is_primary"] == true);
    let mut spans = successors(primary, |span| span["expansion"].get("span"));
    Some(spans.find(|span| span["file_name"] == file)?["line_start"].as_u64()? as usize)
}

#[track_caller]
fn compare(outcome: &Outcome, file: &str, source: &str) {
    let messages = outcome.messages.iter().filter(|line| line["reason"] == "compiler-message");
    let is_ours = |line: &&Value| {
        line["target"]["src_path"].as_str().is_some_and(|path| path.ends_with(file))
    };
    let diagnostics: Vec<_> = messages.filter(is_ours).map(|line| &line["message"]).collect();

    let mut found = BTreeMap::<_, String>::new();
    for (i, error) in diagnostics.iter().enumerate().filter(|(_, error)| error["level"] == "error")
    {
        // An error in an instance of a generic function is followed by a note on its caller.
        let notes = diagnostics[i + 1..].iter().take_while(|note| note["level"] == "note");
        let line = [error].into_iter().chain(notes).find_map(|part| line_in(file, part));
        found.entry(line).or_default().push_str(&words(error));
    }

    let mut wrong = Vec::new();
    for (line, text) in (1..).zip(source.lines()) {
        if let Some((_, expected)) = text.split_once("//~ ERROR ")
            && !found.remove(&Some(line)).is_some_and(|said| said.contains(expected))
        {
            wrong.push(format!("line {line} does not say: {expected}"));
        }
    }
    wrong.extend(found.keys().map(|line| format!("an error is not expected at line {line:?}")));
    let rendered: String =
        diagnostics.iter().filter_map(|part| part["rendered"].as_str()).collect();
    assert!(wrong.is_empty(), "{}{rendered}\n{}", outcome.log, wrong.join("\n"));
}

macro_rules! fixtures {
    ($($name:ident: $verb:literal, $dependencies:expr;)*) => {$(
        #[test]
        fn $name() {
            let source = include_str!(concat!("../misuse/", stringify!($name), ".rs"));
            let project = Project::new(stringify!($name), source, $dependencies);
            compare(&Outcome::of(&mut project.cpu_only().cargo($verb)), "src/lib.rs", source);
        }
    )*};
}

fixtures! {
    attributes: "check", "";
    signatures: "check", "";
    parameters: "check", "";
    derives: "check", "";
    bodies: "check", "";
    launches: "check", &dx("dx-runtime");
    closures: "check", &(dx("dx-runtime") + &dx("dx-kernels"));
    // These errors arise only when code is generated.
    instances: "build", "";
    closure_instances: "build", &(dx("dx-runtime") + &dx("dx-kernels"));
    unrolling: "build", "";
}

#[test]
fn a_missing_build_script() {
    let source = include_str!("../misuse/no_build_script.rs");
    let project = Project::empty("no_build_script");
    project.package(
        ".",
        "no_build_script",
        source,
        &format!("[workspace]\n[dependencies]\n{}", dx("dx-std")),
    );
    compare(&project.check(), "src/lib.rs", source);
}

#[test]
fn a_kernel_that_only_the_host_build_has() {
    needs_rust_src!();
    let source = include_str!("../misuse/host_only.rs");
    compare(&Project::new("host_only", source, "").check(), "src/lib.rs", source);
}

#[test]
fn ordinary_kernels_pass_the_strictest_lints() {
    let project = Project::new("strict", include_str!("../kernels/strict.rs"), "");
    project.cpu_only().write("build.rs", "//! Builds.\nfn main() { dx_build::build(); }");
    Outcome::of(&mut project.cargo("clippy")).passed();
}
