//! Writes each Rust sample of the manual to a file that `items!` or `steps!` includes.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it"));
    let mut pages = vec![PathBuf::from("../../README.md")];
    println!("cargo::rerun-if-changed=../../README.md");
    println!("cargo::rerun-if-changed=../../docs");
    for entry in fs::read_dir("../../docs")? {
        pages.push(entry?.path());
    }

    let mut names = String::new();
    for page in pages.iter().filter(|page| page.extension().is_some_and(|it| it == "md")) {
        for (name, sample) in samples(page)? {
            // An included file can have no inner attribute.
            let sample = sample.replace("#![no_std]\n", "");
            fs::write(out.join(format!("{name}.items.rs")), &sample)?;
            fs::write(out.join(format!("{name}.steps.rs")), format!("{{\n{sample}}}"))?;
            names += &format!("{name}\n");
        }
    }
    fs::write(out.join("names"), names)?;
    dx_build::build();
    Ok(())
}

/// The name and code of each Rust sample in a page. The second sample of `docs/queues.md` is named
/// `queues-2`.
fn samples(page: &Path) -> io::Result<Vec<(String, String)>> {
    let (text, stem) = (fs::read_to_string(page)?, page.file_stem().unwrap_or_default());
    let blocks = text.split("```").skip(1).step_by(2);
    let rust = blocks.filter_map(|block| Some(block.strip_prefix("rust")?.split_once('\n')?.1));
    Ok(rust.zip(1..).map(|(code, n)| (format!("{}-{n}", stem.display()), code.into())).collect())
}
