//! What a kernel takes.

use std::fmt;

use dx_abi::{Kind, Slot};

/// One parameter of a [`Function`](crate::Function). A `DxParams` struct has one for each field.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Parameter {
    /// Its name in the source, or in foreign PTX.
    pub name: String,
    /// How the kernel sees it.
    pub kind: ParameterKind,
    /// The type of the value, or of a buffer's elements, such as `f32` or `[u8;3]`. A struct is
    /// given by its layout and not by its name, so an equal one from another crate matches.
    pub ty: String,
    /// The size of that type.
    pub bytes: usize,
}

/// The kind of a [`Parameter`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ParameterKind {
    /// A `DxData` value.
    Value,
    /// `&[T]`.
    Slice,
    /// `Split<T>`.
    Split,
    /// `Split2<T>`.
    Split2,
    /// `&[DxCell<T>]`.
    Cells,
    /// `&[DxAtomic<T>]`.
    Atomics,
    /// `*const T`.
    Pointer,
    /// `*mut T`.
    PointerMut,
    /// Of PTX that dx did not make. Its type is PTX's, and a `u64` may be a number or a pointer.
    Foreign,
}

impl Parameter {
    /// The names and types are those of the last slots.
    pub(crate) fn recorded(slots: &[Slot], names: Vec<(String, String)>) -> Vec<Self> {
        let describe = |(slot, (name, ty)): (&Slot, _)| {
            let kind = match slot.kind {
                Kind::Value => ParameterKind::Value,
                Kind::Slice => ParameterKind::Slice,
                Kind::Split => ParameterKind::Split,
                Kind::Split2 => ParameterKind::Split2,
                Kind::Cells => ParameterKind::Cells,
                Kind::Atomics => ParameterKind::Atomics,
                Kind::Pointer => ParameterKind::Pointer,
                Kind::PointerMut => ParameterKind::PointerMut,
            };
            Self { name, kind, ty, bytes: slot.size as usize }
        };
        slots[slots.len() - names.len()..].iter().zip(names).map(describe).collect()
    }

    #[cfg(any(dx_cuda, dx_opencl))]
    pub(crate) fn foreign(param: &dx_ptx::foreign::Param) -> Self {
        let (name, ty) = (param.name.clone(), param.ty.clone());
        Self { name, kind: ParameterKind::Foreign, ty, bytes: param.bytes }
    }

    /// Whether foreign PTX could mean a pointer by it.
    pub(crate) fn may_be_pointer(&self) -> bool {
        self.kind == ParameterKind::Foreign && matches!(&*self.ty, "u64" | "b64" | "s64")
    }
}

/// As in Rust: `x: &[f32]`.
impl fmt::Display for Parameter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (before, after) = match self.kind {
            ParameterKind::Value | ParameterKind::Foreign => ("", ""),
            ParameterKind::Slice => ("&[", "]"),
            ParameterKind::Split => ("Split<", ">"),
            ParameterKind::Split2 => ("Split2<", ">"),
            ParameterKind::Cells => ("&[DxCell<", ">]"),
            ParameterKind::Atomics => ("&[DxAtomic<", ">]"),
            ParameterKind::Pointer => ("*const ", ""),
            ParameterKind::PointerMut => ("*mut ", ""),
        };
        write!(f, "{}: {before}{}{after}", self.name, self.ty)
    }
}

/// The name and the type text of each slot after the header's. A field of a `DxParams` struct is
/// called `job.field`.
pub(crate) fn named_types(parameters: dx_abi::Parameters) -> Vec<(String, String)> {
    let mut all = Vec::new();
    for &(name, shape) in parameters {
        match shape {
            dx_abi::Shape::One(_, _, ty) => all.push((name.to_owned(), ty.to_owned())),
            dx_abi::Shape::Group(fields) => {
                let fields = named_types(fields).into_iter();
                all.extend(fields.map(|(field, ty)| (format!("{name}.{field}"), ty)));
            }
        }
    }
    all
}
