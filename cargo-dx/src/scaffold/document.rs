//! Adding to a manifest, and leaving its comments and layout as they are.

use std::path::Path;

use anyhow::{Context, Result};
use toml_edit::{Array, DocumentMut, Item, Table, Value};

use crate::files;

pub struct Document {
    toml: DocumentMut,
    unedited: String,
    /// The position of the next new table, which is past all that a manifest could have.
    next_position: isize,
}

impl Document {
    pub fn read(file: &Path) -> Result<Self> {
        let toml = files::read(file)?.parse::<DocumentMut>();
        let toml = toml.with_context(|| format!("cannot read {}", file.display()))?;
        Ok(Self { unedited: toml.to_string(), toml, next_position: 1 << 30 })
    }

    /// The new text, if anything was changed.
    pub fn edited(&self) -> Option<String> {
        Some(self.toml.to_string()).filter(|text| *text != self.unedited)
    }

    pub fn get(&self, path: &[&str]) -> Option<&Item> {
        path.iter().try_fold(self.toml.as_item(), |item, key| item.get(key))
    }

    /// The table at `path`. A new one goes at the end of the file, below `comment`.
    pub fn table(&mut self, path: &[&str], comment: &str) -> &mut Item {
        let mut new = Table::new();
        if self.get(path).is_none() {
            // Comments at the end of the file belong to the table that was last.
            let trailing = self.toml.trailing().as_str().unwrap_or_default().trim_end().to_owned();
            let gap = if trailing.is_empty() { "\n" } else { "\n\n" };
            self.toml.set_trailing("");
            new.decor_mut().set_prefix(format!("{trailing}{gap}{comment}"));
            new.set_position(Some(self.next_position));
            self.next_position += 1;
        }
        let (last, parents) = path.split_last().expect("a table has a name");
        let mut item = self.toml.as_item_mut();
        for key in parents {
            let mut implicit = Table::new();
            implicit.set_implicit(true);
            item = child(item, key, implicit);
        }
        child(item, last, new)
    }

    /// Sets a key of a table. If the table's keys were in order, they stay so.
    pub fn insert(&mut self, table: &[&str], key: &str, value: impl Into<Value>) {
        let table = self.table(table, "").as_table_like_mut().expect("cargo has read the manifest");
        let was_sorted = table.iter().map(|(key, _)| key).is_sorted();
        table.insert(key, Item::Value(value.into()));
        if was_sorted {
            table.sort_values();
        }
    }

    /// Makes `feature` imply `implied`. A new feature goes after the others.
    pub fn imply(&mut self, feature: &str, implied: &str) {
        let array = self.table(&["features"], "")[feature].or_insert(Array::new().into());
        let array = array.as_array_mut().expect("cargo has read the manifest");
        if array.iter().any(|known| known.as_str() == Some(implied)) {
            return;
        }
        let first_prefix = array.get(0).and_then(|first| first.decor().prefix()?.as_str());
        match first_prefix.and_then(|prefix| prefix.rsplit_once('\n')) {
            // In an array with a line for each value, the new one goes first. At the end it would
            // take over the last line's comment.
            Some((_, indent)) => {
                let line = Value::from(implied).decorated(format!("\n{indent}"), "");
                array.insert_formatted(0, line);
            }
            None => array.push(implied),
        }
    }
}

fn child<'a>(parent: &'a mut Item, key: &str, new: Table) -> &'a mut Item {
    let new = if parent.is_table() { new.into() } else { new.into_inline_table().into() };
    parent[key].or_insert(new)
}
