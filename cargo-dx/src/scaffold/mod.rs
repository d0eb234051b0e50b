//! What a package needs in order to hold kernels. Each part adds only what is missing.

mod build_script;
mod dependencies;
mod document;
mod profile;
mod python;
mod source;

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};

use crate::cargo::{self, Package, Workspace};
use crate::changes::{Change, Changes};
use crate::platform::Platform;
use crate::{cuda_link, files};
use document::Document;
pub use source::{Source, SourceOptions};

/// The crates that a package gets under `[dependencies]`.
const LIBRARIES: [&str; 3] = ["dx-kernels", "dx-runtime", "dx-std"];
/// The crate that it gets under `[build-dependencies]`.
const BUILD: &str = "dx-build";

/// The edits to one package and its workspace, none of which has been written yet.
struct Scaffold<'a> {
    workspace: &'a Workspace,
    package: &'a Package,
    /// The package's manifest.
    manifest: Document,
    /// The workspace's manifest, if that is another file.
    root: Option<Document>,
    changes: Changes,
    notes: Vec<String>,
}

pub struct Outcome {
    pub changes: Vec<Change>,
    /// What the user should know of or look into.
    pub notes: Vec<String>,
}

/// Who wrote the manifest that dx is added to.
#[derive(PartialEq)]
pub enum Author {
    /// The user, whose settings dx changes as little as it can.
    User,
    /// `cargo dx new`, a moment ago.
    Tool(Template),
}

/// What `cargo dx new` makes.
#[derive(Clone, Copy, PartialEq)]
pub enum Template {
    Program,
    /// An extension module, which maturin builds.
    Python,
}

/// Adds dx to a package. After an error every file is as it was.
pub fn add(
    workspace: &Workspace,
    package: &Package,
    source: &Source,
    author: Author,
) -> Result<Outcome> {
    let (root_file, own_file) = (workspace.manifest(), &package.manifest_path);
    let mut scaffold = Scaffold {
        workspace,
        package,
        manifest: Document::read(own_file)?,
        root: if root_file == *own_file { None } else { Some(Document::read(&root_file)?) },
        changes: Changes::default(),
        notes: Vec::new(),
    };
    let build_crate = scaffold.add_dependencies(source)?;
    if author == Author::Tool(Template::Python) {
        scaffold.add_python(source)?;
    }
    scaffold.add_build_script(&build_crate)?;
    scaffold.raise_rust_version();
    scaffold.optimise_dev_profile();
    // The profiles of a workspace around a new package are still the user's.
    if author != Author::User && scaffold.root.is_none() {
        scaffold.omit_debug_info_of_dependencies();
    }
    scaffold.add_cuda_link(Platform::of_builds())?;

    let Scaffold { manifest, root, mut changes, notes, .. } = scaffold;
    // The package's manifest comes last, so that cargo can read the workspace at every step.
    for (file, document) in [(&root_file, root), (own_file, Some(manifest))] {
        if let Some(text) = document.and_then(|document| document.edited()) {
            changes.set(file, &text)?;
        }
    }
    let check = || {
        let reread = Workspace::find(package.folder(), Some(own_file));
        reread.map(drop).context("cargo refuses the manifest with dx added")
    };
    Ok(Outcome { changes: changes.apply(check)?, notes })
}

impl Scaffold<'_> {
    fn root(&mut self) -> &mut Document {
        self.root.as_mut().unwrap_or(&mut self.manifest)
    }

    /// Raises a `rust-version` that is older than dx's. With one below 1.77, cargo would also
    /// refuse dx-build's `cargo::` directives.
    fn raise_rust_version(&mut self) {
        const NEEDED: &str = env!("CARGO_PKG_RUST_VERSION");
        let numbers = |text: &str| Vec::from_iter(text.split('.').map(|it| it.parse::<u32>().ok()));
        if let Some(old) = &self.package.rust_version
            && numbers(old) < numbers(NEEDED)
        {
            self.manifest.table(&["package"], "")["rust-version"] = toml_edit::value(NEEDED);
            self.notes.push(format!("`rust-version` was {old}, and is now {NEEDED}, as dx needs"));
        }
    }

    /// Adds the stand-in for libcuda, unless there is a CUDA toolkit, which it would hide from
    /// other crates that link the driver's calls. A workspace with no dependencies has no such
    /// crates and should build on other machines too, so it always gets the stand-in.
    fn add_cuda_link(&mut self, platform: Platform) -> Result<()> {
        let root = &self.workspace.workspace_root;
        let is_blank = self.workspace.packages.iter().all(|it| it.dependencies.is_empty());
        let links = cuda_link::find(platform, root).is_some();
        if platform == Platform::Windows && !links {
            self.notes.push(cuda_link::NEEDS_TOOLKIT.into());
        }
        if !is_blank && links {
            return Ok(());
        }
        match cuda_link::add(root, &mut self.changes) {
            Ok([_, library]) => self.keep_in_git(root, &library),
            Err(_) if links || platform == Platform::Windows => Ok(()),
            Err(error) => {
                self.notes.push(format!("the feature `cuda` will not build: {error:#}"));
                Ok(())
            }
        }
    }

    /// Adds an exception to a .gitignore that hides the stand-in, as a rule for `*.so` does.
    fn keep_in_git(&mut self, root: &Path, library: &Path) -> Result<()> {
        const EXCEPTION: &str = "!/.cargo/cuda/**";
        let mut git = Command::new("git");
        let is_ignored =
            cargo::output(git.current_dir(root).arg("check-ignore").arg(library)).is_ok();
        let file = root.join(".gitignore");
        let old = files::read_if_present(&file)?.unwrap_or_default();
        if is_ignored && !old.contains(EXCEPTION) {
            let comment = "# These hold text, which a rule for built libraries must not hide.";
            self.changes.set(&file, &format!("{old}\n{comment}\n{EXCEPTION}\n"))?;
        }
        Ok(())
    }
}
