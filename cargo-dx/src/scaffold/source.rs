//! Where a package takes dx from.

use std::path::{Path, PathBuf};
use std::{env, fmt, fs, iter};

use anyhow::{Context, Result, bail, ensure};
use toml::Table;
use toml_edit::{InlineTable, Item};

use super::document::Document;
use super::{BUILD, LIBRARIES};
use crate::cargo::Workspace;

const VERSION: &str = env!("CARGO_PKG_VERSION");
const CHOOSE: &str = "pass --dx-path DIR or --dx-git URL";
/// The keys of a dependency that say which crate of a repository or registry it is.
const REMOTE_KEYS: [&str; 7] =
    ["git", "branch", "tag", "rev", "version", "registry", "registry-index"];

#[derive(clap::Args)]
#[command(
    next_help_heading = "Where dx comes from [default: where the workspace's dx, or else cargo-dx, came from]"
)]
pub struct SourceOptions {
    /// The copy of its repository in this folder
    #[arg(long, value_name = "DIR", conflicts_with = "dx_git")]
    dx_path: Option<PathBuf>,
    /// This git repository
    #[arg(long, value_name = "URL")]
    dx_git: Option<String>,
}

pub enum Source {
    Path {
        /// The repository's folder, as an absolute path.
        folder: PathBuf,
        /// Whether manifests give a relative path, so that they can move together with dx.
        is_relative: bool,
    },
    /// A git repository or a registry, as some of [`REMOTE_KEYS`] with their values.
    Remote(Vec<(&'static str, String)>),
}

/// One dependency in a table of them.
pub struct Entry<'a> {
    pub key: &'a str,
    pub package: &'a str,
    value: &'a Item,
}

pub fn entries(table: &Item) -> impl Iterator<Item = Entry<'_>> {
    table.as_table_like().into_iter().flat_map(|table| table.iter()).map(|(key, value)| {
        let package = value.get("package").and_then(Item::as_str).unwrap_or(key);
        Entry { key, package, value }
    })
}

impl Source {
    /// The source that the workspace uses, or else the one in `options`, or else this program's
    /// own. A program cannot link two copies of dx, so `options` must agree with the workspace.
    pub fn choose(options: &SourceOptions, workspace: Option<&Workspace>) -> Result<Self> {
        let given = match (&options.dx_path, &options.dx_git) {
            (Some(folder), _) => Some(Self::at_path(folder)?),
            (_, Some(url)) => Some(Self::at_url(url)?),
            _ => None,
        };
        let used = workspace.map(Self::used_by).transpose()?.flatten();
        if let (Some(given), Some(used)) = (&given, &used) {
            ensure!(
                given.is_at(used),
                "this workspace takes dx from {used}, and cannot have a second copy from {given}; \
                 leave the option out"
            );
        }
        used.or(given).map_or_else(Self::installed, Ok)
    }

    fn is_at(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Path { folder, .. }, Self::Path { folder: other, .. }) => folder == other,
            (Self::Remote(keys), Self::Remote(other)) => keys.first() == other.first(),
            _ => false,
        }
    }

    fn at_path(given: &Path) -> Result<Self> {
        ensure!(
            holds_dx(given),
            "{} is not dx's repository; --dx-path takes the folder that holds dx-runtime",
            given.display()
        );
        Ok(Self::Path { folder: given.canonicalize()?, is_relative: given.is_relative() })
    }

    fn at_url(url: &str) -> Result<Self> {
        ensure!(
            url.split_once("://")
                .is_some_and(|(scheme, rest)| !scheme.is_empty() && !rest.is_empty()),
            "`{url}` is not a URL; write file:///folder, https://host/path or ssh://user@host/path"
        );
        Ok(Self::Remote(vec![("git", url.into())]))
    }

    /// The source of the first of dx's crates that the workspace declares.
    fn used_by(workspace: &Workspace) -> Result<Option<Self>> {
        let members = workspace.packages.iter().map(|package| package.manifest_path.clone());
        for file in iter::once(workspace.manifest()).chain(members) {
            let manifest = Document::read(&file)?;
            let platforms = manifest.get(&["target"]).into_iter().flat_map(entries);
            let parents = [manifest.get(&["workspace"]), manifest.get(&[])].into_iter().flatten();
            let tables = parents.chain(platforms.map(|platform| platform.value)).flat_map(entries);
            let dependencies = tables.filter(|it| it.key.ends_with("dependencies"));
            let mut ours = dependencies.flat_map(|table| entries(table.value)).filter(|entry| {
                LIBRARIES.contains(&entry.package)
                    || [BUILD, "dx-cuda-std"].contains(&entry.package)
            });
            if let Some(entry) = ours.find(|entry| entry.value.get("workspace").is_none()) {
                return Self::of_entry(&entry, &file).map(Some);
            }
        }
        Ok(None)
    }

    fn of_entry(entry: &Entry<'_>, manifest: &Path) -> Result<Self> {
        let text = |key| entry.value.get(key).and_then(Item::as_str);
        if let Some(version) = entry.value.as_str() {
            return Ok(Self::Remote(vec![("version", version.into())]));
        }
        let Some(path) = text("path").map(Path::new) else {
            let pairs = REMOTE_KEYS.into_iter().filter_map(|key| Some((key, text(key)?.into())));
            return Ok(Self::Remote(pairs.collect()));
        };
        let folder = manifest.with_file_name(path).join("..").canonicalize().ok();
        let folder = folder.filter(|folder| holds_dx(folder)).with_context(|| {
            let (manifest, name, path) = (manifest.display(), entry.package, path.display());
            format!("{manifest} takes {name} from {path}, which is not in dx's repository")
        })?;
        Ok(Self::Path { folder, is_relative: path.is_relative() })
    }

    /// Where this program came from.
    fn installed() -> Result<Self> {
        let id = recorded().unwrap_or_default();
        let built_in = Path::new(env!("CARGO_MANIFEST_DIR")).parent().context(CHOOSE)?;
        Ok(match id.split_once('+') {
            Some(("git", rest)) if let Some((url, revision)) = rest.rsplit_once('#') => {
                let url = url.split_once('?').map_or(url, |(url, _branch)| url);
                Self::Remote(vec![("git", url.into()), ("rev", revision.into())])
            }
            Some(("registry", index)) if index.ends_with("/crates.io-index") => {
                Self::registry(None)
            }
            Some(("registry", index)) => Self::registry(Some(index)),
            Some(("sparse", _)) => Self::registry(Some(&id)),
            _ if env!("DX_IS_PACKAGED") == "true" => Self::registry(None),
            // This marks cargo's own checkout of a git repository, which it may delete.
            _ if built_in.join(".cargo-ok").exists() => {
                bail!("cargo has no record of the URL that this program came from; {CHOOSE}")
            }
            _ if holds_dx(built_in) => Self::Path { folder: built_in.into(), is_relative: false },
            _ => bail!("dx is no longer in {}; {CHOOSE}", built_in.display()),
        })
    }

    /// This version of dx from the registry at `index`, or else from cargo's default registry.
    fn registry(index: Option<&str>) -> Self {
        let index = index.map(|index| ("registry-index", index.into()));
        Self::Remote(iter::once(("version", VERSION.into())).chain(index).collect())
    }

    /// The keys of a dependency on one of dx's crates, for the manifest in `folder`.
    pub fn keys(&self, name: &str, folder: &Path) -> Result<InlineTable> {
        let path = match self {
            Self::Remote(keys) => return Ok(keys.iter().cloned().collect()),
            Self::Path { folder: dx, is_relative: false } => dx.join(name),
            Self::Path { folder: dx, is_relative: true } => relative(&dx.join(name), folder),
        };
        let text = path.to_str();
        let text =
            text.with_context(|| format!("{} is not UTF-8, as cargo needs", path.display()))?;
        Ok(InlineTable::from_iter([("path", text)]))
    }
}

/// `path` relative to the folder `from`. Both must be absolute.
fn relative(path: &Path, from: &Path) -> PathBuf {
    let shared = path.iter().zip(from).take_while(|(a, b)| a == b).count();
    let up = iter::repeat_n("..".as_ref(), from.iter().count() - shared);
    up.chain(path.iter().skip(shared)).collect()
}

fn holds_dx(folder: &Path) -> bool {
    LIBRARIES.iter().chain([&BUILD]).all(|name| folder.join(name).join("Cargo.toml").exists())
}

/// The source that `cargo install` noted beside its `bin` folder, such as `git+URL#revision`.
fn recorded() -> Option<String> {
    let record = env::current_exe().ok()?.parent()?.with_file_name(".crates.toml");
    let record: Table = fs::read_to_string(record).ok()?.parse().ok()?;
    let start = format!("cargo-dx {VERSION} (");
    let mut packages = record.get("v1")?.as_table()?.keys();
    packages.find_map(|package| Some(package.strip_prefix(&start)?.strip_suffix(')')?.into()))
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Path { folder, .. } => write!(f, "{}", folder.display()),
            Self::Remote(keys) => match &keys[..] {
                [("git", url), ("rev", revision), ..] => write!(f, "{url} at {revision:.8}"),
                [("git", url), ..] => write!(f, "{url}"),
                [("version", version), ..] => write!(f, "the registry, version {version}"),
                _ => write!(f, "the registry"),
            },
        }
    }
}
