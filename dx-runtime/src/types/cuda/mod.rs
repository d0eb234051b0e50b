//! The numbers of NVIDIA's driver, by name. They exist in every build.

/// An enum of the driver's numbers.
macro_rules! numbered {
    ($(#[$doc:meta])* $name:ident { $($(#[$its_doc:meta])* $variant:ident = $code:expr,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum $name {
            $($(#[$its_doc])* $variant = $code,)*
        }

        impl $name {
            /// Every one, in order of number.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The driver's number for it.
            pub const fn code(self) -> i32 {
                self as i32
            }

            /// The one with that number.
            pub fn from_code(code: i32) -> Option<Self> {
                Self::ALL.iter().copied().find(|each| each.code() == code)
            }
        }
    };
}

mod attribute;
mod failure;
mod settings;

pub use attribute::Attribute;
pub use failure::Failure;
pub use settings::{CachePreference, ComputeMode, Flag, Limit, Schedule};
