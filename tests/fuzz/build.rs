//! Writes the kernels of the seeds in `DX_FUZZ_SEEDS`, and compiles them for the GPU.

#[path = "src/generate/mod.rs"]
mod generate;

use std::error::Error;
use std::path::PathBuf;
use std::{env, fs};

/// The seeds that the tests run.
const QUICK: &str = "0..12";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-env-changed=DX_FUZZ_SEEDS");
    let seeds = env::var("DX_FUZZ_SEEDS").unwrap_or(QUICK.into());
    let (start, end) = seeds.split_once("..").ok_or("DX_FUZZ_SEEDS must look like 0..24")?;
    let folder = PathBuf::from(env::var_os("OUT_DIR").ok_or("cargo sets OUT_DIR")?);

    // A file for each kernel keeps its line numbers the same in every batch.
    let (mut modules, mut cases) = (String::new(), String::new());
    for seed in start.parse::<u64>()?..end.parse()? {
        let file = folder.join(format!("k{seed}.rs"));
        fs::write(&file, generate::source(seed))?;
        modules += &format!("#[path = {file:?}]\nmod k{seed};\n");
        cases += &format!("k{seed}::CASE, ");
    }
    let list =
        format!("/// Every kernel that was built.\npub static CASES: &[crate::Case] = &[{cases}];");
    let text = format!("{modules}#[cfg(not(target_arch = \"nvptx64\"))]\n{list}\n");
    fs::write(folder.join("kernels.rs"), text)?;
    dx_build::build();
    Ok(())
}
