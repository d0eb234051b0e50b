//! The table through which a program finds the PTX that no kernel holds itself.
//!
//! It is a section of the program, into which the linker joins any number of parts. A part is the
//! heading of its [`Kind`], then text, then a zero byte. It is no part of the stored format.

use core::fmt;

/// What the text of a part is. Every part but a failure starts with a line for each [`Crate`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// PTX modules that were built from inside the host's rustc, with its `cfg`s and features. They
    /// take precedence.
    Checked,
    /// PTX modules that a build script made, which cannot see the host build's features.
    Unchecked,
    /// Only the lines for the crates, with the features that they have in the host build.
    HostFeatures,
    /// Why a crate could not be compiled for the GPU.
    Failure,
}

impl Kind {
    /// The line that starts a part of this kind.
    pub const fn heading(self) -> &'static str {
        match self {
            Self::Checked => "// dx.table checked\n",
            Self::Unchecked => "// dx.table unchecked\n",
            Self::HostFeatures => "// dx.table host features\n",
            Self::Failure => "// dx.table failure\n",
        }
    }
}

/// One crate of a part's build. It prints as one of the lines that start the part.
#[derive(Clone, Copy)]
pub struct Crate<'a> {
    /// The package's name.
    pub name: &'a str,
    /// The package's version.
    pub version: &'a str,
    /// The features that are on, separated by commas.
    pub features: &'a str,
    /// The features that are off, but that a command line may have turned on in the host build.
    pub unconfirmed_features: &'a str,
}

const CRATE_LINE: &str = "// dx.crate ";

impl fmt::Display for Crate<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, version, features, unconfirmed_features } = self;
        writeln!(f, "{CRATE_LINE}{name} {version} {features} {unconfirmed_features}")
    }
}

/// The crates that the text of a part lists.
pub fn crates(part: &str) -> impl Iterator<Item = Crate<'_>> {
    part.lines().map_while(|line| {
        let mut fields = line.strip_prefix(CRATE_LINE)?.split(' ');
        let (name, version) = (fields.next()?, fields.next()?);
        Some(Crate {
            name,
            version,
            features: fields.next()?,
            unconfirmed_features: fields.next()?,
        })
    })
}

/// The parts of a table. The linker may have put more zeros between them.
pub fn parts(table: &[u8]) -> impl Iterator<Item = (Kind, &str)> {
    table.split(|&byte| byte == 0).filter_map(|part| {
        let part = str::from_utf8(part).ok()?;
        let mut kinds =
            [Kind::Checked, Kind::Unchecked, Kind::HostFeatures, Kind::Failure].into_iter();
        kinds.find_map(|kind| Some((kind, part.strip_prefix(kind.heading())?)))
    })
}

/// The name of the table's section in an ELF file. `target/cpu/table.rs` in dx-std has the bounds.
pub const ELF_SECTION: &str = "dx_ptx";
/// Its name in a Mach-O file.
pub const MACH_O_SECTION: &str = "__TEXT,__dx_ptx";
/// Its name in a COFF file.
pub const COFF_SECTION: &str = ".dxptx$b";
