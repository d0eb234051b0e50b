//! A built range of functions, as two files that need no Rust to run: `seeds-0-1000.ptx`, which a
//! bundle has as `.ptx.xz`, and `seeds-0-1000.digests`, with a digest of each function's results.

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, anyhow, ensure};

#[derive(Clone)]
pub struct Batch {
    pub folder: PathBuf,
    pub seeds: Range<u64>,
}

impl Batch {
    /// The complete batches in a folder, in the order of their seeds.
    pub fn all_in(folder: &Path) -> Result<Vec<Self>> {
        let entries = fs::read_dir(folder).with_context(|| folder.display().to_string())?;
        let mut batches = Vec::new();
        for entry in entries {
            if let Some(seeds) = entry?.file_name().to_str().and_then(seeds_in_name) {
                batches.push(Self { folder: folder.to_owned(), seeds });
            }
        }
        batches.sort_by_key(|batch| batch.seeds.start);
        Ok(batches)
    }

    fn file(&self, extension: &str) -> PathBuf {
        self.folder.join(format!("seeds-{}-{}.{extension}", self.seeds.start, self.seeds.end))
    }

    /// Writes the batch's files. The digests come last, by an atomic rename, so that
    /// [`all_in`](Self::all_in) ignores an interrupted batch.
    pub fn write(&self, ptx: &str, digests: &[u64], compress: bool) -> Result<()> {
        fs::write(self.file("ptx"), without_lines(ptx)?)?;
        if compress {
            let mut xz = Command::new("xz");
            xz.args(["--force", "--threads=1", "--check=crc32", "--lzma2=preset=6,pb=0"]);
            let status = xz.arg(self.file("ptx")).status().context("cannot run xz")?;
            ensure!(status.success(), "xz failed with {status}");
        }
        write_words(&self.file("part"), digests)?;
        Ok(fs::rename(self.file("part"), self.file("digests"))?)
    }

    pub fn ptx(&self) -> Result<Vec<u8>> {
        let Ok(compressed) = fs::read(self.file("ptx.xz")) else {
            return Ok(fs::read(self.file("ptx"))?);
        };
        let mut ptx = Vec::new();
        lzma_rs::xz_decompress(&mut compressed.as_slice(), &mut ptx)?;
        Ok(ptx)
    }

    pub fn digests(&self) -> Result<Vec<u64>> {
        read_words(&self.file("digests"))
    }
}

fn seeds_in_name(name: &str) -> Option<Range<u64>> {
    let (start, end) = name.strip_prefix("seeds-")?.strip_suffix(".digests")?.split_once('-')?;
    Some(start.parse().ok()?..end.parse().ok()?)
}

/// A stored file without its `.loc` lines, which only a profiler reads, and with the length and
/// the checksum that docs/build.md describes.
fn without_lines(file: &str) -> Result<String> {
    let (head, _) = file.split_once(" bytes=").ok_or(anyhow!("the stored format has changed"))?;
    let lines = file.lines().skip(1).filter(|line| line.split_whitespace().next() != Some(".loc"));
    let body = lines.collect::<Vec<_>>().join("\n");
    let head = format!("{head} bytes={}", body.len());
    let checksum = crc32fast::hash(format!("{head}{body}").as_bytes());
    Ok(format!("{head} crc32={checksum:08x}\n{body}\n"))
}

pub fn write_words(file: &Path, words: &[u64]) -> Result<()> {
    let bytes: Vec<_> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
    fs::write(file, bytes).with_context(|| file.display().to_string())
}

pub fn read_words(file: &Path) -> Result<Vec<u64>> {
    let bytes = fs::read(file).with_context(|| file.display().to_string())?;
    Ok(bytes.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word)).collect())
}
