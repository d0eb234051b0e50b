//! Reading the bitcode out of a Rust library.

use std::fs::File;
use std::path::Path;

use object::ReadCache;
use object::read::archive::ArchiveFile;

use crate::{Error, Result};

/// The LLVM bitcode of one crate, with a module for each of its codegen units.
pub struct Rlib {
    pub(crate) modules: Vec<Vec<u8>>,
}

impl Rlib {
    /// Reads an `.rlib` that was compiled for the GPU, where every object file is bitcode.
    pub fn read(path: &Path) -> Result<Self> {
        let read = || -> Result<_, Box<dyn std::error::Error>> {
            // Most of the archive is rustc's metadata, which this leaves unread.
            let file = ReadCache::new(File::open(path)?);
            let mut modules = Vec::new();
            for member in ArchiveFile::parse(&file)?.members() {
                let member = member?;
                if member.name().ends_with(b".rcgu.o") {
                    modules.push(member.data(&file)?.to_vec());
                }
            }
            Ok(Self { modules })
        };
        read().map_err(|why| Error::File { path: path.into(), reason: why.to_string() })
    }

    /// Reads the file of `--emit=llvm-bc`, which is how a crate that is no library is compiled.
    pub fn read_bitcode(path: &Path) -> Result<Self> {
        let bitcode = std::fs::read(path)
            .map_err(|why| Error::File { path: path.into(), reason: why.to_string() })?;
        Ok(Self { modules: vec![bitcode] })
    }
}
