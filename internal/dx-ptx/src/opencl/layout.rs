//! Where a module's variables go: statics in one buffer, and shared and constant data in one
//! array each.

use std::cmp::Reverse;
use std::collections::HashMap;

use crate::error::{Error, Result};
use crate::ir::{Module, Name, Space};

/// The top four bits of an address that is not a buffer's. prelude.cl has them too.
pub const STATIC_TAG: u64 = 3 << TAG_SHIFT;
pub const SHARED_TAG: u64 = 1 << TAG_SHIFT;
pub const TAG_SHIFT: u64 = 60;
const MAX_BYTES: u64 = 1 << 31;
/// A driver puts tables of its own in the 64 KiB that a device must have.
const MAX_CONSTANT_BYTES: usize = 60 << 10;

pub struct Layout {
    /// What each variable's address is, within its space.
    pub addresses: HashMap<Name, u64>,
    pub statics: Vec<u8>,
    pub constants: Vec<u8>,
    /// Where the constants start, if there were too many for constant memory.
    pub constants_in_statics: Option<usize>,
    /// The size of the static shared arrays, which is also where the dynamic one starts.
    pub shared_bytes: u64,
    pub has_dynamic_shared: bool,
}

impl Layout {
    pub fn of(module: &Module, kernel: &str) -> Result<Self> {
        let mut variables: Vec<_> = module.variables.iter().collect();
        variables.sort_by_key(|variable| (variable.external, Reverse(variable.align)));
        let mut ends: HashMap<Space, u64> = HashMap::new();
        let mut addresses = HashMap::new();
        for variable in &variables {
            let end = ends.entry(variable.space).or_default();
            let offset = end.next_multiple_of(variable.align);
            *end = offset + variable.size.max((!variable.external).into());
            if *end > MAX_BYTES {
                let reason =
                    format!("its {} variables take over 2 GiB; use a buffer", variable.space);
                return Err(Error::refused(kernel, reason));
            }
            let tag = if variable.space == Space::Global { STATIC_TAG } else { 0 };
            addresses.insert(variable.name.clone(), tag + offset);
        }

        let image = |space| {
            let mut image = vec![0; ends.get(&space).copied().unwrap_or(0) as usize];
            for variable in variables.iter().filter(|variable| variable.space == space) {
                let bytes = &mut image[(addresses[&variable.name] & !STATIC_TAG) as usize..];
                bytes[..variable.bytes.len()].copy_from_slice(&variable.bytes);
                for address in &variable.addresses {
                    let value = addresses
                        .get(&address.of)
                        .map_or(0, |of| of.wrapping_add_signed(address.plus));
                    bytes[address.at as usize..][..8].copy_from_slice(&value.to_le_bytes());
                }
            }
            image
        };
        let (mut statics, mut constants) = (image(Space::Global), image(Space::Const));
        let mut constants_in_statics = None;
        if constants.len() > MAX_CONSTANT_BYTES {
            let start = statics.len().next_multiple_of(16);
            statics.resize(start, 0);
            statics.append(&mut constants);
            constants_in_statics = Some(start);
        }
        Ok(Self {
            statics,
            constants,
            constants_in_statics,
            shared_bytes: ends.get(&Space::Shared).copied().unwrap_or(0),
            has_dynamic_shared: variables
                .iter()
                .any(|variable| variable.external && variable.space == Space::Shared),
            addresses,
        })
    }

    pub fn has_shared(&self) -> bool {
        self.shared_bytes != 0 || self.has_dynamic_shared
    }
}
