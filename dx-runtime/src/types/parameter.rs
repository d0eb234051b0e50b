//! What a kernel takes.

use std::fmt;

use dx_abi::{Kind, Slot};

/// One parameter of a [`Function`](crate::Function). A `DxParams` struct has one for each field.
///
/// # Examples
///
/// ```
/// use dx_runtime::prelude::*;
/// use dx_runtime::ParameterKind;
/// use dx_std::prelude::*;
///
/// #[dx_global]
/// fn scale(factor: f32, values: Split<f32>) {
///     for (_, value) in values {
///         *value *= factor;
///     }
/// }
///
/// # let device = dx_runtime::Device::open(dx_runtime::Backend::Cpu, 0)?;
/// let function = device.function(scale)?;
/// let values = &function.parameters()[1];
/// assert_eq!((values.kind, values.bytes), (ParameterKind::Split, 4));
/// assert_eq!(values.to_string(), "values: Split<f32>");
/// # Ok::<(), dx_runtime::Error>(())
/// ```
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
    /// The number of axes of an `NdSlice` or an `NdSplit`, and 0 for any other parameter.
    pub axes: usize,
}

/// The kind of a [`Parameter`], which has an example.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ParameterKind {
    /// A `DxData` value.
    Value,
    /// `&[T]`, or with [axes](Parameter::axes) `NdSlice<T, N>`.
    Slice,
    /// `Split<T>`.
    Split,
    /// `Split2<T>`.
    Split2,
    /// `&[DxCell<T>]`, or with axes `NdSlice<DxCell<T>, N>`.
    Cells,
    /// `&[DxAtomic<T>]`, or with axes `NdSlice<DxAtomic<T>, N>`.
    Atomics,
    /// `*const T`.
    Pointer,
    /// `*mut T`.
    PointerMut,
    /// Of PTX that dx did not make. Its type is PTX's, and a `u64` may be a number or a pointer.
    Foreign,
    /// `NdSplit<T, N>`.
    Elements,
    /// `NdSplit<T, N, Rows>`.
    Rows,
    /// `NdSplit<T, N, WarpRows>`.
    WarpRows,
    /// `NdSplit<T, N, BlockRows>`.
    BlockRows,
    /// `NdSplit<T, N, Components>`.
    Components,
}

impl ParameterKind {
    pub(crate) fn of(kind: Kind) -> Self {
        match kind {
            Kind::Value => Self::Value,
            Kind::Slice => Self::Slice,
            Kind::Split => Self::Split,
            Kind::Split2 => Self::Split2,
            Kind::Cells => Self::Cells,
            Kind::Atomics => Self::Atomics,
            Kind::Pointer => Self::Pointer,
            Kind::PointerMut => Self::PointerMut,
            Kind::Elements => Self::Elements,
            Kind::Rows => Self::Rows,
            Kind::WarpRows => Self::WarpRows,
            Kind::BlockRows => Self::BlockRows,
            Kind::Components => Self::Components,
        }
    }
}

impl Parameter {
    /// The parameters of a kernel of dx's. `names` has the name and the type of each slot after the
    /// header's.
    pub(crate) fn recorded(slots: &[Slot], names: Vec<(String, String)>) -> Vec<Self> {
        let describe = |(slot, (name, ty)): (&Slot, _)| {
            let kind = ParameterKind::of(slot.kind);
            Self { name, kind, ty, bytes: slot.size as usize, axes: slot.axes.into() }
        };
        slots[slots.len() - names.len()..].iter().zip(names).map(describe).collect()
    }

    #[cfg(any(dx_cuda, dx_opencl))]
    pub(crate) fn foreign(param: &dx_ptx::foreign::Param) -> Self {
        let (name, ty) = (param.name.clone(), param.ty.clone());
        Self { name, kind: ParameterKind::Foreign, ty, bytes: param.bytes, axes: 0 }
    }

    /// Whether it is a 64-bit integer of foreign PTX, which may stand for a pointer.
    pub(crate) fn may_be_pointer(&self) -> bool {
        self.kind == ParameterKind::Foreign && matches!(&*self.ty, "u64" | "b64" | "s64")
    }
}

/// As in Rust: `x: &[f32]`.
impl fmt::Display for Parameter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        use ParameterKind::*;
        let Self { name, ty, axes, kind, .. } = self;
        write!(f, "{name}: ")?;
        match (kind, axes) {
            (Value | Foreign, _) => write!(f, "{ty}"),
            (Pointer, _) => write!(f, "*const {ty}"),
            (PointerMut, _) => write!(f, "*mut {ty}"),
            (Split, _) => write!(f, "Split<{ty}>"),
            (Split2, _) => write!(f, "Split2<{ty}>"),
            (Slice, 0) => write!(f, "&[{ty}]"),
            (Cells, 0) => write!(f, "&[DxCell<{ty}>]"),
            (Atomics, 0) => write!(f, "&[DxAtomic<{ty}>]"),
            (Slice, _) => write!(f, "NdSlice<{ty}, {axes}>"),
            (Cells, _) => write!(f, "NdSlice<DxCell<{ty}>, {axes}>"),
            (Atomics, _) => write!(f, "NdSlice<DxAtomic<{ty}>, {axes}>"),
            (Elements, _) => write!(f, "NdSplit<{ty}, {axes}>"),
            (Rows | WarpRows | BlockRows | Components, _) => {
                write!(f, "NdSplit<{ty}, {axes}, {kind:?}>")
            }
        }
    }
}

/// The name and the type text of each slot after the header's. A field of a `DxParams` struct is
/// called `job.field`.
pub(crate) fn named_types(parameters: dx_abi::Parameters) -> Vec<(String, String)> {
    let mut all = Vec::new();
    for &(name, shape) in parameters {
        match shape {
            dx_abi::Shape::One(_, ty) => all.push((name.to_owned(), ty.to_owned())),
            dx_abi::Shape::Group(fields) => {
                let fields = named_types(fields).into_iter();
                all.extend(fields.map(|(field, ty)| (format!("{name}.{field}"), ty)));
            }
        }
    }
    all
}
