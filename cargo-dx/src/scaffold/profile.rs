//! A dev profile in which the CPU backend is usable, and builds are quick.

use toml_edit::{Item, Table, value};

use super::{LIBRARIES, Scaffold};

const COMMENT: &str = "# With no optimisation, kernels on the CPU backend are far too slow.\n";
const DEV: [&str; 2] = ["profile", "dev"];
const OVERRIDES: [&str; 3] = ["profile", "dev", "package"];

impl Scaffold<'_> {
    pub(super) fn optimise_dev_profile(&mut self) {
        let (name, is_alone) = (self.package.name.as_str(), self.workspace.packages.len() == 1);
        let root = self.root();
        let level = |table: Option<&Item>| Some(table?.get("opt-level")?.to_string());
        let level_of = |package| level(root.get(&OVERRIDES)?.get(package));

        if let Some(chosen) = level_of(name).or(level(root.get(&DEV))) {
            if chosen.split_whitespace().next() == Some("0") {
                let note = "the dev profile keeps its `opt-level = 0`, at which kernels on the CPU \
                            backend are very slow; 1 is enough";
                self.notes.push(note.to_owned());
            }
        } else if is_alone {
            root.table(&DEV, COMMENT)["opt-level"] = value(1);
        } else {
            // The other members keep their profile, and need not be built again.
            let libraries =
                LIBRARIES.into_iter().filter(|it| level_of(it).or(level_of("*")).is_none());
            for package in Vec::from_iter(libraries.chain([name])) {
                let overrides = root.table(&OVERRIDES, COMMENT);
                if overrides.is_table() && overrides.get(package).is_none() {
                    let mut dotted = Table::new();
                    dotted.set_dotted(true);
                    overrides[package] = dotted.into();
                }
                overrides[package]["opt-level"] = value(1);
            }
        }
    }

    pub(super) fn omit_debug_info_of_dependencies(&mut self) {
        let comment = "# Dependencies build and link faster with no debug information.\n";
        self.root().table(&["profile", "dev", "package", "*"], comment)["debug"] = value(false);
    }
}
