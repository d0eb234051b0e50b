//! The kernels that a build has made.

use std::collections::BTreeMap;
use std::fs;

use anyhow::{Result, ensure};
use cargo_metadata::Message;

/// The line that starts each module in a file of `DX_PTX_DIR`.
const MODULE_START: &str = "// Made by dx.\n";

/// The PTX of each kernel that may run on OpenCL, by its entry's name.
pub fn built(messages: &[Message]) -> Result<BTreeMap<String, String>> {
    let scripts = messages.iter().filter_map(|message| match message {
        Message::BuildScriptExecuted(script) => Some(&script.env),
        _ => None,
    });
    let folders =
        scripts.flatten().filter(|(name, folder)| name == "DX_PTX_DIR" && !folder.is_empty());
    let mut kernels = BTreeMap::new();
    for (_, folder) in folders {
        for entry in fs::read_dir(folder)? {
            let path = entry?.path();
            if path.extension().is_none_or(|extension| extension != "ptx") {
                continue;
            }
            for text in fs::read_to_string(path)?.split(MODULE_START).skip(1) {
                let text = format!("{MODULE_START}{text}");
                let entry =
                    text.split_once(".visible .entry ").and_then(|(_, rest)| rest.split_once('('));
                if let Some((entry, _)) = entry.filter(|_| !text.contains("cuda_only=true")) {
                    kernels.insert(entry.to_owned(), text.clone());
                }
            }
        }
    }
    ensure!(!kernels.is_empty(), "the build has made no PTX");
    Ok(kernels)
}
