//! The disposable cache of tuning's choices: a small file for each key, and a map in memory.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;
use std::sync::{LazyLock, Mutex, Once};
use std::{env, fs, io};

use crate::support::console;
use crate::{Device, lock};

static CHOICES: Mutex<BTreeMap<String, usize>> = Mutex::new(BTreeMap::new());

/// The executable's size and time, which tell this build from earlier ones with other kernels.
static BUILD: LazyLock<String> = LazyLock::new(|| {
    let file = env::current_exe().and_then(fs::metadata);
    format!("{:?}", file.map(|file| (file.len(), file.modified())))
});

/// The slot in the cache for one call of `Queue::tune`.
pub struct Entry {
    /// All that the choice depends on, apart from the build.
    key: String,
}

impl Entry {
    pub fn new(device: &Device, name: &str, sizes: &[usize], labels: &[String]) -> Self {
        let class = Vec::from_iter(sizes.iter().map(|size| size.checked_next_power_of_two()));
        let (backend, info) = (device.backend(), device.info());
        Self { key: format!("{name:?}\n{class:?}\n{labels:?}\n{backend} {info:?}") }
    }

    /// The index of the candidate that was chosen. A file that is damaged or stale counts as none.
    pub fn load(&self) -> Option<usize> {
        if let Some(&index) = lock(&CHOICES).get(&self.key) {
            return Some(index);
        }
        let text = fs::read_to_string(self.path().ok()?).ok()?;
        let index = text.strip_prefix(&self.heading())?.strip_suffix('\n')?.parse().ok()?;
        lock(&CHOICES).insert(self.key.clone(), index);
        Some(index)
    }

    pub fn store(&self, index: usize) {
        lock(&CHOICES).insert(self.key.clone(), index);
        if let Err(error) = self.write(index) {
            static NOTED: Once = Once::new();
            NOTED.call_once(|| {
                console::note(format_args!(
                    "cannot cache what tuning has chosen, so the next run will tune again: \
                     {error}; set DX_CACHE_DIR to a folder that dx may write to"
                ));
            });
        }
    }

    fn write(&self, index: usize) -> io::Result<()> {
        let path = self.path()?;
        fs::create_dir_all(path.parent().expect("it is in a folder"))?;
        fs::write(path, format!("{}{index}\n", self.heading()))
    }

    fn heading(&self) -> String {
        format!("{}\n{}\n", self.key, *BUILD)
    }

    /// The name leaves out the build, so that a rebuilt program replaces its own files.
    fn path(&self) -> io::Result<PathBuf> {
        let mut hasher = DefaultHasher::new();
        (&self.key, env::current_exe()?).hash(&mut hasher);
        let folder = cache_folder()?.join(concat!("tuning-", env!("CARGO_PKG_VERSION")));
        Ok(folder.join(format!("{:016x}.txt", hasher.finish())))
    }
}

/// The folder that dx-build's `cache_dir` finds too, except that a relative path is allowed. The
/// two share no code, because the only crate that both always link is dx-abi, which has no `std`.
fn cache_folder() -> io::Result<PathBuf> {
    match env::var_os("DX_CACHE_DIR") {
        Some(folder) if !folder.is_empty() => Ok(folder.into()),
        _ => Ok(users_cache_folder()?.join("dx")),
    }
}

#[cfg(not(target_arch = "nvptx64"))]
fn users_cache_folder() -> io::Result<PathBuf> {
    use etcetera::BaseStrategy;
    Ok(etcetera::choose_base_strategy().map_err(io::Error::other)?.cache_dir())
}

/// The GPU build only type-checks host code.
#[cfg(target_arch = "nvptx64")]
fn users_cache_folder() -> io::Result<PathBuf> {
    Err(io::ErrorKind::Unsupported.into())
}
