//! The programs that one device has compiled of a kernel, for one kind of launch.

use std::sync::{Arc, Mutex, OnceLock};

use crate::driver::Program;
use crate::driver::code::{GuardSet, LazyPlan, Specialisation};
use crate::{Result, lock};

/// Each program costs a compilation. Past the limit, a launch gets the best program whose guards
/// all hold.
const MAX_GUARDED_PROGRAMS: usize = 6;

#[derive(Default)]
pub(crate) struct Programs {
    /// Loading takes its own lock, so that a slow compilation holds up no other kernel.
    loading: Mutex<()>,
    /// The block size for `cover`, as the first program suggests it.
    pub cover_threads: OnceLock<usize>,
    /// Evaluates the guards, and yields the code of every one of the programs.
    pub plan: LazyPlan,
    /// The program that relies on no guard.
    unguarded: OnceLock<Arc<dyn Program>>,
    guarded: [OnceLock<Guarded>; MAX_GUARDED_PROGRAMS],
}

/// A program that may run only the launches in which all of its `guards` hold.
struct Guarded {
    guards: GuardSet,
    program: Arc<dyn Program>,
}

impl Programs {
    #[inline]
    pub fn load(
        &self,
        wanted: Specialisation,
        compile: impl FnOnce(Specialisation) -> Result<Arc<dyn Program>>,
    ) -> Result<&Arc<dyn Program>> {
        self.find(wanted.guards).map_or_else(|| self.compile(wanted, compile), Ok)
    }

    /// The program for just the guards in `holding`, or `None` if that is still to be compiled.
    /// Once there is no room for it, the one with the most guards that all hold, or else the
    /// unguarded one.
    #[inline]
    fn find(&self, holding: GuardSet) -> Option<&Arc<dyn Program>> {
        let mut compiled = self.guarded.iter().map_while(OnceLock::get);
        let best = match holding {
            0 => None,
            _ if self.is_full() => {
                let valid = compiled.filter(|it| it.guards & !holding == 0);
                valid.max_by_key(|it| it.guards.count_ones())
            }
            _ => Some(compiled.find(|it| it.guards == holding)?),
        };
        best.map(|it| &it.program).or(self.unguarded.get())
    }

    /// Visits every program, while no new one is being compiled.
    pub fn each(&self, visit: impl FnMut(&Arc<dyn Program>) -> Result<()>) -> Result<()> {
        let _loading = lock(&self.loading);
        let guarded = self.guarded.iter().filter_map(|slot| Some(&slot.get()?.program));
        guarded.chain(self.unguarded.get()).try_for_each(visit)
    }

    fn is_full(&self) -> bool {
        self.guarded[MAX_GUARDED_PROGRAMS - 1].get().is_some()
    }

    #[cold]
    fn compile(
        &self,
        wanted: Specialisation,
        compile: impl FnOnce(Specialisation) -> Result<Arc<dyn Program>>,
    ) -> Result<&Arc<dyn Program>> {
        let _loading = lock(&self.loading);
        if let Some(program) = self.find(wanted.guards) {
            return Ok(program);
        }
        let free_slot = self.guarded.iter().find(|slot| slot.get().is_none());
        Ok(match free_slot.filter(|_| wanted.guards != 0) {
            Some(slot) => {
                let program = compile(wanted)?;
                &slot.get_or_init(|| Guarded { guards: wanted.guards, program }).program
            }
            None => {
                let program = compile(Specialisation { guards: 0, ..wanted })?;
                self.unguarded.get_or_init(|| program)
            }
        })
    }
}
