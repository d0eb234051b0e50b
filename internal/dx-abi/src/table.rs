//! The table through which a program finds the PTX that no kernel holds itself.
//!
//! It is a section of the program, into which the linker joins any number of parts. A part is the
//! heading of its [`Kind`], then text, then a zero byte. It is no part of the stored format.

/// What the text of a part is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// PTX modules that were built from inside the host's rustc, with its `cfg`s and features. They
    /// take precedence.
    Checked,
    /// PTX modules that a build script made, which cannot see the host build's features. A
    /// [`CRATE_LINE`] for each crate comes first.
    Unchecked,
    /// A line `package/feature` for each feature that a GPU build was found to lack.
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

/// Starts a line with a package's name and its features, apart by spaces.
pub const CRATE_LINE: &str = "// dx.crate ";

/// A package and a feature that some part says the host build has, and that `part` was built without.
pub fn missed_feature<'a>(parts: &[(Kind, &'a str)], part: &str) -> Option<(&'a str, &'a str)> {
    let lists = parts.iter().filter(|&&(kind, _)| kind == Kind::HostFeatures);
    let mut wanted =
        lists.flat_map(|(_, text)| text.lines()).filter_map(|line| line.split_once('/'));
    wanted.find(|&(package, feature)| {
        let crates = part.lines().map_while(|line| line.strip_prefix(CRATE_LINE)?.split_once(' '));
        let mut same = crates.filter(|&(name, _)| name == package).peekable();
        same.peek().is_some()
            && same.all(|(_, features)| features.split(' ').all(|it| it != feature))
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
