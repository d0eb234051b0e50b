//! Printing, and writing files.

use std::io::{self, ErrorKind, Write};
use std::path::Path;
use std::{fmt, fs, process};

use anyhow::{Context, Result};

/// As `println!`, which would panic when a reader such as `head` has had enough.
macro_rules! say {
    ($($text:tt)*) => { $crate::output::line(format_args!($($text)*)) };
}

pub fn line(text: fmt::Arguments<'_>) {
    start_line(format_args!("{text}\n"));
}

/// Prints text at once, even if it ends no line.
pub fn start_line(text: fmt::Arguments<'_>) {
    let mut stdout = io::stdout();
    match stdout.write_fmt(text).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            eprintln!("error: cannot print: {error}");
            process::exit(1)
        }
        _ => {}
    }
}

/// Prints rows with their columns aligned.
pub fn table<const N: usize>(indent: &str, rows: &[[String; N]]) {
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    let widths: Vec<_> = (0..N).filter_map(width).collect();
    for row in rows {
        let cells = row.iter().zip(&widths).map(|(cell, &width)| format!("{cell:width$}  "));
        say!("{indent}{}", cells.collect::<String>().trim_end());
    }
}

/// Writes a file and the folders above it. A reader sees the old file or the new, never a part.
/// A symbolic link is followed, and an old file's permissions are kept.
pub fn write(file: &Path, text: &str) -> Result<()> {
    let real = file.canonicalize().unwrap_or_else(|_| file.to_owned());
    let draft = real.with_added_extension(format!("{}.part", process::id()));
    let write = || {
        real.parent().map_or(Ok(()), fs::create_dir_all)?;
        fs::write(&draft, text)?;
        if let Ok(old) = real.metadata() {
            fs::set_permissions(&draft, old.permissions())?;
        }
        fs::rename(&draft, &real)
    };
    let written = write().inspect_err(|_| drop(fs::remove_file(&draft)));
    written.with_context(|| format!("cannot write {}", file.display()))
}

pub fn read(file: &Path) -> Result<String> {
    fs::read_to_string(file).with_context(|| format!("cannot read {}", file.display()))
}
