//! Which packages of the host build check for overflow and run debug assertions.

use std::collections::BTreeMap;
use std::hint::black_box;
use std::ops::Add;
use std::{env, panic};

use toml::Value;

use super::workspace::Workspace;

/// Whether the crate that this is inlined into checks for overflow.
///
/// Cargo does not say, but it compiles the build script with the package's own setting, wherever
/// that came from. `Add::add` takes the setting of the crate in which it is compiled to machine code.
#[inline(always)]
pub fn checks_overflow() -> bool {
    let hook = panic::take_hook();
    panic::set_hook(Box::new(|_| ()));
    let checked = panic::catch_unwind(|| black_box(u8::MAX).add(1)).is_err();
    panic::set_hook(hook);
    checked
}

/// A profile setting that is on or off.
pub struct Switch {
    pub usual: bool,
    /// By package name.
    pub exceptions: BTreeMap<String, bool>,
}

pub struct Checks {
    pub overflow: Switch,
    pub assertions: Switch,
}

/// What a build script can see of the host build.
pub struct Seen<'a> {
    /// The name of the profile's output folder.
    pub profile: &'a str,
    pub overflow: bool,
    pub assertions: bool,
    pub rustflags: &'a [String],
}

impl Checks {
    pub fn of_host(seen: &Seen, workspace: &Workspace) -> Self {
        let profile = Profile::named(seen.profile, workspace);
        let switch = |key, seen_value| match flag(seen.rustflags, key) {
            Some(usual) => Switch { usual, exceptions: BTreeMap::new() },
            None => profile.switch(key, Some(seen_value), workspace),
        };
        Self {
            overflow: switch("overflow-checks", seen.overflow),
            assertions: switch("debug-assertions", seen.assertions),
        }
    }

    pub fn of_release(workspace: &Workspace) -> Self {
        let profile = Profile::named("release", workspace);
        Self {
            overflow: profile.switch("overflow-checks", None, workspace),
            assertions: profile.switch("debug-assertions", None, workspace),
        }
    }
}

/// The value of the last `-C <key>` among the flags.
fn flag(rustflags: &[String], key: &str) -> Option<bool> {
    rustflags.iter().rev().find_map(|flag| {
        let option = flag.trim_start_matches("--codegen=").trim_start_matches("-C");
        let (name, value) = option.split_once('=').unwrap_or((option, "yes"));
        (name.replace('_', "-") == key).then_some(matches!(value, "y" | "yes" | "on" | "true"))
    })
}

/// A profile and those that it inherits from, each with its table in the root manifest.
struct Profile<'a>(Vec<(&'a str, Option<&'a Value>)>);

impl<'a> Profile<'a> {
    fn named(folder: &'a str, workspace: &'a Workspace) -> Self {
        let mut chain = Vec::new();
        let mut next = Some(if folder == "debug" { "dev" } else { folder });
        while let Some(name) = next.filter(|name| chain.iter().all(|(seen, _)| seen != name)) {
            let table = workspace.manifest.get("profile").and_then(|all| all.get(name));
            next = table.and_then(|table| table.get("inherits")?.as_str()).or(match name {
                "test" => Some("dev"),
                "bench" => Some("release"),
                _ => None,
            });
            chain.push((name, table));
        }
        Self(chain)
    }

    fn tables(&self, key: &'a str) -> impl DoubleEndedIterator<Item = &'a Value> {
        self.0.iter().filter_map(move |(_, table)| (*table)?.get(key))
    }

    fn switch(&self, key: &str, seen: Option<bool>, workspace: &Workspace) -> Switch {
        let mut exceptions = BTreeMap::new();
        for (spec, table) in self.tables("package").rev().filter_map(Value::as_table).flatten() {
            if let Some(value) = table.get(key).and_then(Value::as_bool) {
                let name = spec.split(['@', ':']).next().unwrap_or(spec);
                exceptions.insert(name.to_owned(), value);
            }
        }
        // The build script speaks for every package, unless an override sets it apart.
        let apart = self.tables("build-override").any(|table| table.get(key).is_some());
        let seen = seen.filter(|_| !apart && exceptions.is_empty());
        let mut usual = seen.unwrap_or_else(|| self.declared(key));
        if let Some(outsiders) = exceptions.remove("*") {
            for member in workspace.member_names() {
                exceptions.entry(member.to_owned()).or_insert(usual);
            }
            usual = outsiders;
        }
        exceptions.retain(|_, value| *value != usual);
        Switch { usual, exceptions }
    }

    fn declared(&self, key: &str) -> bool {
        let declared = self.0.iter().find_map(|(name, table)| {
            let variable = format!("CARGO_PROFILE_{name}_{key}").to_uppercase().replace('-', "_");
            let given = env::var(variable).ok().map(|value| value == "true");
            given.or_else(|| (*table)?.get(key)?.as_bool())
        });
        declared.unwrap_or_else(|| self.0.iter().any(|(name, _)| *name == "dev"))
    }
}
