//! The table through which a program finds the PTX that no kernel holds itself.
//!
//! It is a section of the program, into which the linker joins any number of parts. A part is the
//! heading of its [`Kind`], then text, then a zero byte. It is no part of the stored format.

/// What the text of a part is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// PTX modules from the crate that the program was linked from. They take precedence, because
    /// a library's unit tests compile the library's instances again with `cfg(test)`.
    Target,
    /// PTX modules for the open instances of a library.
    Library,
    /// Why a crate could not be compiled for the GPU.
    Failure,
}

impl Kind {
    /// The line that starts a part of this kind.
    pub const fn heading(self) -> &'static str {
        match self {
            Self::Target => "// dx.table target\n",
            Self::Library => "// dx.table library\n",
            Self::Failure => "// dx.table failure\n",
        }
    }
}

/// The parts of a table. The linker may have put more zeros between them.
pub fn parts(table: &[u8]) -> impl Iterator<Item = (Kind, &str)> {
    table.split(|&byte| byte == 0).filter_map(|part| {
        let part = str::from_utf8(part).ok()?;
        let mut kinds = [Kind::Target, Kind::Library, Kind::Failure].into_iter();
        kinds.find_map(|kind| Some((kind, part.strip_prefix(kind.heading())?)))
    })
}

/// The name of the table's section in an ELF file. `target/cpu/table.rs` in dx-std has the bounds.
pub const ELF_SECTION: &str = "dx_ptx";
/// Its name in a Mach-O file.
pub const MACH_O_SECTION: &str = "__TEXT,__dx_ptx";
/// Its name in a COFF file.
pub const COFF_SECTION: &str = ".dxptx$b";
