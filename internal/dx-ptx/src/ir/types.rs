//! Scalar types and state spaces.

/// Declares an enum with the PTX spelling of each variant.
macro_rules! spelled {
    ($(#[$meta:meta])* $name:ident {
        $($(#[$doc:meta])* $variant:ident = $text:literal $(| $alias:literal)*,)*
    }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $name { $($(#[$doc])* $variant,)* }

        impl $name {
            pub fn from_text(text: &str) -> Option<Self> {
                match text {
                    $($text $(| $alias)* => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(match self { $(Self::$variant => $text,)* })
            }
        }
    };
}
pub(crate) use spelled;

spelled! {
    Type {
        Pred = "pred",
        B8 = "b8", B16 = "b16", B32 = "b32", B64 = "b64", B128 = "b128",
        U8 = "u8", U16 = "u16", U32 = "u32", U64 = "u64",
        S8 = "s8", S16 = "s16", S32 = "s32", S64 = "s64",
        F32 = "f32", F64 = "f64",
    }
}

impl Type {
    pub fn bits(self) -> u32 {
        match self {
            Self::Pred => 1,
            Self::B8 | Self::U8 | Self::S8 => 8,
            Self::B16 | Self::U16 | Self::S16 => 16,
            Self::B32 | Self::U32 | Self::S32 | Self::F32 => 32,
            Self::B64 | Self::U64 | Self::S64 | Self::F64 => 64,
            Self::B128 => 128,
        }
    }

    pub fn bytes(self) -> u64 {
        self.bits().div_ceil(8).into()
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Self::S8 | Self::S16 | Self::S32 | Self::S64)
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    /// The bit type of the same width, which is the type that a register has.
    pub fn untyped(self) -> Self {
        Self::of_bits(self.bits())
    }

    pub fn of_bits(bits: u32) -> Self {
        match bits {
            1 => Self::Pred,
            8 => Self::B8,
            16 => Self::B16,
            32 => Self::B32,
            64 => Self::B64,
            _ => Self::B128,
        }
    }

    pub fn integer(bits: u32, signed: bool) -> Self {
        let [unsigned_type, signed_type] = match bits {
            8 => [Self::U8, Self::S8],
            16 => [Self::U16, Self::S16],
            32 => [Self::U32, Self::S32],
            _ => [Self::U64, Self::S64],
        };
        if signed { signed_type } else { unsigned_type }
    }
}

spelled! {
    Space {
        /// No space in particular: the address's value says which it is in.
        Generic = "generic",
        Global = "global",
        Shared = "shared",
        Local = "local",
        Const = "const",
        Param = "param",
    }
}
