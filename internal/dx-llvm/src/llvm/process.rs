//! LLVM's process-wide state: the loaded library, its options and its fatal errors.

use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char, c_int};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError, mpsc};
use std::{fmt, panic, thread};

use libloading::Library;

use super::ffi;
use crate::{Error, Result, options};

/// LLVM recurses over long chains of instructions, and untouched pages cost nothing.
const STACK_BYTES: usize = 256 << 20;

/// The version of an LLVM library.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Version {
    /// Such as 22. An LLVM reads the bitcode of its own major version and of earlier ones.
    pub major: u32,
    /// Such as 1.
    pub minor: u32,
    /// Such as 2.
    pub patch: u32,
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}.{}", self.major, self.minor, self.patch)
    }
}

/// A shared LLVM library that has been loaded and set up for PTX.
#[derive(Clone, Debug)]
pub struct Llvm {
    path: PathBuf,
    version: Version,
}

impl Llvm {
    /// Loads the library at `path`, whose major version must be `oldest` or later.
    ///
    /// LLVM's options are global, so a process can use only one library. Loading that one again
    /// costs nothing.
    pub fn load(path: &Path, oldest: u32) -> Result<Self> {
        static LOADED: Mutex<Option<Llvm>> = Mutex::new(None);
        let unusable = |reason: String| Error::Library { path: path.into(), reason };
        let mut loaded = LOADED.lock().unwrap_or_else(PoisonError::into_inner);
        match &*loaded {
            Some(llvm) if llvm.path == path => return Ok(llvm.clone()),
            Some(llvm) => return Err(unusable(format!("{} is in use", llvm.path.display()))),
            None => {}
        }

        // SAFETY: the library is the compiler's own, or one that the user has named as LLVM.
        let library = unsafe { Library::new(path) }.map_err(|why| unusable(why.to_string()))?;
        let version =
            version(&library).ok_or_else(|| unusable("it is not LLVM 16 or later".into()))?;
        if version.major < oldest {
            return Err(unusable(format!(
                "it is LLVM {version}, and rustc needs {oldest} or later"
            )));
        }
        let table = ffi::Table::read(library).map_err(|name| {
            if name.contains("NVPTX") {
                unusable("it was built without the NVPTX back end".into())
            } else {
                unusable(format!("it lacks the function `{name}`"))
            }
        })?;
        ffi::TABLE.get_or_init(|| table);
        initialise(version);
        Ok(loaded.insert(Self { path: path.into(), version }).clone())
    }

    /// The file that it was loaded from.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// What the library says its version is.
    pub fn version(&self) -> Version {
        self.version
    }

    /// Runs `job` on a thread of its own, and turns a fatal error of LLVM's into an `Err`.
    ///
    /// LLVM ends the process if its handler of fatal errors returns, and cannot be unwound. So the
    /// handler sends the message to the caller, and its thread sleeps from then on.
    pub(crate) fn run<T: Send + 'static>(
        &self,
        job: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (sender, receiver) = mpsc::channel();
        let worker = thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
            let on_fatal = sender.clone();
            ON_FATAL_ERROR.set(Some(Box::new(move |message| {
                drop(on_fatal.send(Err(Error::Llvm(message))));
            })));
            drop(sender.send(job()));
        });
        let worker = worker.map_err(|why| Error::Llvm(format!("cannot start a thread: {why}")))?;
        match receiver.recv() {
            Ok(outcome) => outcome,
            Err(_) => panic::resume_unwind(worker.join().expect_err("it sent nothing")),
        }
    }
}

/// This comes before the other functions are looked up, as an old LLVM lacks some of them.
fn version(library: &Library) -> Option<Version> {
    type GetVersion = unsafe extern "C" fn(*mut u32, *mut u32, *mut u32);
    let (mut major, mut minor, mut patch) = (0, 0, 0);
    // SAFETY: that is the function's type, and it writes the three numbers.
    unsafe {
        library.get::<GetVersion>(b"LLVMGetVersion\0").ok()?(&mut major, &mut minor, &mut patch)
    };
    Some(Version { major, minor, patch })
}

fn initialise(version: Version) {
    let arguments = ["dx".to_owned()].into_iter().chain(options::command_line(version));
    let arguments: Vec<_> =
        arguments.map(|text| CString::new(text).expect("no option holds a zero")).collect();
    let pointers: Vec<_> = arguments.iter().map(|text| text.as_ptr()).collect();
    // SAFETY: it runs once, under a lock, before any other use of LLVM. The arguments are C
    // strings.
    unsafe {
        ffi::LLVMInitializeNVPTXTargetInfo();
        ffi::LLVMInitializeNVPTXTarget();
        ffi::LLVMInitializeNVPTXTargetMC();
        ffi::LLVMInitializeNVPTXAsmPrinter();
        ffi::LLVMParseCommandLineOptions(pointers.len() as c_int, pointers.as_ptr(), c"".as_ptr());
        ffi::LLVMInstallFatalErrorHandler(on_fatal_error);
    }
    // LLVM may keep pointers into its command line.
    std::mem::forget(arguments);
}

type Handler = Box<dyn FnOnce(String)>;

thread_local! {
    static ON_FATAL_ERROR: RefCell<Option<Handler>> = const { RefCell::new(None) };
}

extern "C" fn on_fatal_error(message: *const c_char) {
    // Another user of the same library, such as an OpenCL driver, gets LLVM's usual exit.
    let Some(handler) = ON_FATAL_ERROR.take() else { return };
    // SAFETY: LLVM passes a C string.
    handler(unsafe { CStr::from_ptr(message) }.to_string_lossy().into_owned());
    loop {
        thread::park();
    }
}
