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
/// that came from. `Add::add` has `#[rustc_inherit_overflow_checks]`, so it takes the setting of
/// the crate in which it is compiled to machine code.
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
    pub default: bool,
    /// The packages that differ from the default, by name.
    pub overrides: BTreeMap<String, bool>,
}

impl Switch {
    pub fn of(&self, package: &str) -> bool {
        self.overrides.get(package).copied().unwrap_or(self.default)
    }
}

/// The profile's `overflow-checks` and `debug-assertions`.
pub struct Checks {
    pub overflow: Switch,
    pub assertions: Switch,
}

/// What a build script can see of the host build.
pub struct HostSettings<'a> {
    /// The name of the profile's output folder.
    pub profile: &'a str,
    pub overflow: bool,
    pub assertions: bool,
    pub rustflags: &'a [String],
}

impl Checks {
    pub fn of_host(host: &HostSettings, workspace: &Workspace) -> Self {
        let profile = Profile::named(host.profile, workspace);
        let switch = |key, observed| match codegen_flag(host.rustflags, key) {
            Some(default) => Switch { default, overrides: BTreeMap::new() },
            None => profile.switch(key, Some(observed), workspace),
        };
        Self {
            overflow: switch("overflow-checks", host.overflow),
            assertions: switch("debug-assertions", host.assertions),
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
fn codegen_flag(rustflags: &[String], key: &str) -> Option<bool> {
    rustflags.iter().rev().find_map(|flag| {
        let option = flag.trim_start_matches("--codegen=").trim_start_matches("-C");
        let (name, value) = option.split_once('=').unwrap_or((option, "yes"));
        (name.replace('_', "-") == key).then_some(matches!(value, "y" | "yes" | "on" | "true"))
    })
}

/// A profile, followed by those that it inherits from.
struct Profile<'a> {
    chain: Vec<Definition<'a>>,
}

struct Definition<'a> {
    name: &'a str,
    /// Its table in the root manifest. A built-in profile need not have one.
    table: Option<&'a Value>,
}

impl<'a> Definition<'a> {
    fn get(&self, key: &str) -> Option<&'a Value> {
        self.table?.get(key)
    }

    fn parent(&self) -> Option<&'a str> {
        match self.name {
            "test" => Some("dev"),
            "bench" => Some("release"),
            _ => self.get("inherits")?.as_str(),
        }
    }
}

impl<'a> Profile<'a> {
    fn named(folder: &'a str, workspace: &'a Workspace) -> Self {
        let mut chain = Vec::<Definition>::new();
        let mut next = Some(if folder == "debug" { "dev" } else { folder });
        while let Some(name) = next
            && chain.iter().all(|earlier| earlier.name != name)
        {
            let table = workspace.manifest.get("profile").and_then(|all| all.get(name));
            let definition = Definition { name, table };
            next = definition.parent();
            chain.push(definition);
        }
        Self { chain }
    }

    /// The value of `key` in each profile of the chain that has one, nearest first.
    fn tables(&self, key: &'a str) -> impl DoubleEndedIterator<Item = &'a Value> {
        self.chain.iter().filter_map(move |definition| definition.get(key))
    }

    /// `observed` is the value with which the build script was compiled, if there is one.
    fn switch(&self, key: &str, observed: Option<bool>, workspace: &Workspace) -> Switch {
        let mut overrides = BTreeMap::new();
        for (spec, table) in self.tables("package").rev().filter_map(Value::as_table).flatten() {
            if let Some(value) = table.get(key).and_then(Value::as_bool) {
                let name = spec.split(['@', ':']).next().unwrap_or(spec);
                overrides.insert(name.to_owned(), value);
            }
        }
        // The observed value also reflects `--config` and configuration files, so it is preferred.
        // But any override may have given the build script a value that is not the default.
        let has_build_override =
            self.tables("build-override").any(|table| table.get(key).is_some());
        let mut default = match observed {
            Some(value) if !has_build_override && overrides.is_empty() => value,
            _ => self.declared(key),
        };
        // `*` stands for every package that is not a member of the workspace.
        if let Some(non_members) = overrides.remove("*") {
            for member in workspace.member_names() {
                overrides.entry(member.to_owned()).or_insert(default);
            }
            default = non_members;
        }
        overrides.retain(|_, value| *value != default);
        Switch { default, overrides }
    }

    /// The value in cargo's variables or the root manifest, or else cargo's own default.
    fn declared(&self, key: &str) -> bool {
        for definition in &self.chain {
            let variable = format!("CARGO_PROFILE_{}_{key}", definition.name);
            if let Ok(value) = env::var(variable.to_uppercase().replace('-', "_")) {
                return value == "true";
            }
            if let Some(value) = definition.get(key).and_then(Value::as_bool) {
                return value;
            }
        }
        self.chain.iter().any(|definition| definition.name == "dev")
    }
}
