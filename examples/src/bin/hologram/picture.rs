//! Writing a field as a PNG. The file is replaced by an atomic rename, so a failure leaves the old
//! one intact.

use std::f64::consts::TAU;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use dx_examples::hologram::Size;
use dx_examples::hologram::kernel::Complex;
use tempfile::NamedTempFile;

/// A pixel this many times as intense as the mean is white, so that a few points in sharp focus do
/// not leave all the others dark.
const EXPOSURE: f64 = 50.0;

/// A path to which a picture can be written.
pub struct Picture(PathBuf);

impl Picture {
    /// Finds out now, and not after a long render, whether the path can be written.
    pub fn at(path: &Path) -> Result<Self> {
        Self::check(path).with_context(|| format!("cannot write {}", path.display()))
    }

    fn check(path: &Path) -> Result<Self> {
        let is_png =
            path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("png"));
        ensure!(is_png, "--output must end in .png");
        let picture = if path.exists() {
            ensure!(path.is_file(), "it is not a file");
            File::options().append(true).open(path)?;
            Self(path.canonicalize()?)
        } else {
            Self(path::absolute(path)?)
        };
        picture.draft()?;
        Ok(picture)
    }

    /// Writes the field's phase in 256 greys, as a phase modulator takes it.
    pub fn write_phase(&self, size: Size, field: &[Complex]) -> Result<()> {
        self.write(size, field, |&[re, im]| (im.atan2(re) / TAU * 256.0).rem_euclid(256.0) as u8)
    }

    /// Writes the light's amplitude, which is near enough its intensity in a screen's gamma.
    pub fn write_amplitude(&self, size: Size, light: &[Complex]) -> Result<()> {
        let intensity = |&[re, im]: &Complex| re * re + im * im;
        let peak = light.iter().map(intensity).fold(0.0, f64::max);
        let mean = light.iter().map(intensity).sum::<f64>() / light.len() as f64;
        let white = peak.min(EXPOSURE * mean);
        self.write(size, light, |pixel| (255.0 * (intensity(pixel) / white).sqrt()).round() as u8)
    }

    fn write(&self, size: Size, pixels: &[Complex], grey: impl Fn(&Complex) -> u8) -> Result<()> {
        let greys: Vec<u8> = pixels.iter().map(grey).collect();
        self.replace(size, &greys).with_context(|| format!("cannot write {}", self.0.display()))
    }

    fn replace(&self, size: Size, greys: &[u8]) -> Result<()> {
        let draft = self.draft()?;
        let mut file = BufWriter::new(draft.as_file());
        let mut encoder = png::Encoder::new(&mut file, size.width as u32, size.height as u32);
        encoder.set_color(png::ColorType::Grayscale);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(greys)?;
        writer.finish()?;
        file.flush()?;
        drop(file);
        draft.persist(&self.0)?;
        Ok(())
    }

    /// A new file beside the picture, which is deleted unless it takes the picture's place.
    fn draft(&self) -> Result<NamedTempFile> {
        let folder = self.0.parent().context("it is in no folder")?;
        // A temporary file's own permissions would hide the picture from other users.
        Ok(tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?)
    }
}
