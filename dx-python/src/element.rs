//! The types of elements, and their dtypes.

use std::fmt;

use dlpark::ffi::{DLDataType, DLDataTypeCode};
use dx_std::Pod;

/// A type that has a dtype: `f32`, `f64`, and the integers of 8 to 64 bits. The trait is sealed.
///
/// The feature `half` adds `f16` and `bf16`, and `num-complex` adds `Complex<f32>` and
/// `Complex<f64>`. An array of Python's `bool` may hold any byte, so pass it as a view of `uint8`.
pub trait Element: Pod + Sealed {}

pub trait Sealed {
    const DTYPE: Dtype;
}

/// DLPack's element type. It prints as NumPy and PyTorch spell it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Dtype(pub DLDataType);

macro_rules! elements {
    ($($type:ty = $dtype:ident),*) => {$(
        impl Element for $type {}
        impl Sealed for $type {
            const DTYPE: Dtype = Dtype(DLDataType::$dtype);
        }
    )*};
}

elements!(u8 = U8, u16 = U16, u32 = U32, u64 = U64, i8 = I8, i16 = I16, i32 = I32, i64 = I64);
elements!(f32 = F32, f64 = F64);
#[cfg(feature = "half")]
elements!(half::f16 = F16, half::bf16 = BF16);
#[cfg(feature = "num-complex")]
elements!(num_complex::Complex<f32> = C64, num_complex::Complex<f64> = C128);

impl Dtype {
    pub fn is_complex(self) -> bool {
        self.0.code == DLDataTypeCode::COMPLEX
    }
}

impl fmt::Display for Dtype {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let DLDataType { code, bits, lanes } = self.0;
        match code {
            DLDataTypeCode::INT => write!(f, "int{bits}"),
            DLDataTypeCode::UINT => write!(f, "uint{bits}"),
            DLDataTypeCode::FLOAT => write!(f, "float{bits}"),
            DLDataTypeCode::BFLOAT => write!(f, "bfloat{bits}"),
            DLDataTypeCode::COMPLEX => write!(f, "complex{bits}"),
            DLDataTypeCode::BOOL => write!(f, "bool"),
            DLDataTypeCode(code) => write!(f, "DLPack's type {code} of {bits} bits"),
        }?;
        if lanes == 1 { Ok(()) } else { write!(f, "x{lanes}") }
    }
}
