//! Reading source locations from debug information, and writing a new line table.

use std::collections::HashMap;
use std::marker::PhantomData;
use std::path::Path;
use std::ptr;

use super::{Function, Instruction, Module, copy_text, ffi, list};

/// A function or a block of the source, with the namespaces around it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Scope<'m> {
    raw: ffi::MetadataRef,
    context: ffi::ContextRef,
    module: PhantomData<&'m ()>,
}

/// One level of an instruction's inlined call stack.
#[derive(Clone, Copy)]
pub struct Frame<'m> {
    pub scope: Scope<'m>,
    /// Zero where LLVM has merged instructions from several lines.
    pub line: u32,
    pub column: u32,
}

impl<'m> Instruction<'m> {
    /// Where it was written, then the call that this was inlined into, and so on outwards.
    pub fn frames(self) -> impl Iterator<Item = Frame<'m>> {
        let context = self.ty().context();
        // SAFETY: each item is a `DILocation`, which lives as long as the context.
        unsafe {
            let locations = list(ffi::LLVMInstructionGetDebugLoc(self.raw), |raw| {
                ffi::LLVMDILocationGetInlinedAt(raw)
            });
            locations.map(move |raw| Frame {
                scope: Scope {
                    raw: ffi::LLVMDILocationGetScope(raw),
                    context,
                    module: PhantomData,
                },
                line: ffi::LLVMDILocationGetLine(raw),
                column: ffi::LLVMDILocationGetColumn(raw),
            })
        }
    }
}

impl<'m> Function<'m> {
    /// `None` if it has no debug information.
    pub fn scope(self) -> Option<Scope<'m>> {
        // SAFETY: it is a function.
        let raw = unsafe { ffi::LLVMGetSubprogram(self.raw) };
        (!raw.is_null()).then(|| Scope { raw, context: self.ty().context(), module: PhantomData })
    }

    pub fn drop_locations(self) {
        // SAFETY: it is a function with these instructions, and null stands for no information.
        unsafe {
            ffi::LLVMSetSubprogram(self.raw, ptr::null_mut());
            for instruction in self.instructions() {
                ffi::LLVMInstructionSetDebugLoc(instruction.raw, ptr::null_mut());
            }
        }
    }
}

impl Scope<'_> {
    pub fn file(self) -> String {
        let (mut folder_len, mut name_len) = (0, 0);
        // SAFETY: it is a scope, whose file is null or a `DIFile`. LLVM gives each text's length.
        unsafe {
            let file = ffi::LLVMDIScopeGetFile(self.raw);
            if file.is_null() {
                return String::new();
            }
            let folder =
                copy_text(ffi::LLVMDIFileGetDirectory(file, &mut folder_len), folder_len as usize);
            let name =
                copy_text(ffi::LLVMDIFileGetFilename(file, &mut name_len), name_len as usize);
            Path::new(&folder).join(name).display().to_string()
        }
    }

    /// The names of the crate, the modules and the function, from the outside in.
    ///
    /// The C API has no getters for these. In blocks, functions and namespaces alike, operand 1
    /// is the parent and operand 2 is the name, if there is one.
    pub fn path(self) -> Vec<String> {
        let mut names = Vec::new();
        // SAFETY: only nodes are asked for their operands, and only for those that they have.
        unsafe {
            let text = |value: ffi::ValueRef| {
                let mut len = 0;
                let start = if value.is_null() {
                    ptr::null()
                } else {
                    ffi::LLVMGetMDString(value, &mut len)
                };
                (!start.is_null()).then(|| copy_text(start, len as usize))
            };
            let mut node = ffi::LLVMMetadataAsValue(self.context, self.raw);
            while !node.is_null() && text(node).is_none() {
                let count = ffi::LLVMGetNumOperands(node);
                if count > 2 {
                    names.extend(text(ffi::LLVMGetOperand(node, 2)));
                }
                node = if count > 1 { ffi::LLVMGetOperand(node, 1) } else { ptr::null_mut() };
            }
        }
        names.reverse();
        names
    }
}

/// A position in a source file.
#[derive(Clone, Copy)]
pub struct Location<'a> {
    pub file: &'a str,
    pub line: u32,
    pub column: u32,
}

/// Replaces a module's debug information with a plain table of lines, which has no inlining.
pub struct LineTable<'m> {
    builder: ffi::DebugBuilderRef,
    context: ffi::ContextRef,
    files: HashMap<String, ffi::MetadataRef>,
    module: PhantomData<&'m ()>,
}

impl<'m> LineTable<'m> {
    /// Removes all the debug information that the module has. `file` names its one compile unit.
    pub fn new(module: &'m Module<'_>, file: &str) -> Self {
        const RUST: u32 = 27;
        const LINE_TABLES_ONLY: u32 = 2;
        // SAFETY: rustc's line tables are all metadata, so stripping them frees no instruction.
        let builder = unsafe {
            ffi::LLVMStripModuleDebugInfo(module.raw);
            ffi::LLVMCreateDIBuilder(module.raw)
        };
        let context = module.context.raw;
        let mut table = Self { builder, context, files: HashMap::new(), module: PhantomData };
        let (file, empty) = (table.file(file), c"".as_ptr());
        // SAFETY: the file belongs to this builder, and each text is empty.
        unsafe {
            ffi::LLVMDIBuilderCreateCompileUnit(
                builder,
                RUST,
                file,
                empty,
                0,
                1,
                empty,
                0,
                0,
                empty,
                0,
                LINE_TABLES_ONLY,
                0,
                0,
                0,
                empty,
                0,
                empty,
                0,
            )
        };
        table
    }

    fn file(&mut self, path: &str) -> ffi::MetadataRef {
        if let Some(&file) = self.files.get(path) {
            return file;
        }
        // SAFETY: the path has that length, and the folder is empty.
        let file = unsafe {
            ffi::LLVMDIBuilderCreateFile(
                self.builder,
                path.as_ptr().cast(),
                path.len(),
                c"".as_ptr(),
                0,
            )
        };
        self.files.insert(path.to_owned(), file);
        file
    }

    /// Sets the locations of a function's instructions, of which there is one for each.
    pub fn describe(&mut self, function: Function<'m>, locations: &[Location<'_>]) {
        let Some(first) = locations.first() else { return };
        let (file, line, name) = (self.file(first.file), first.line, c"f".as_ptr());
        // SAFETY: all the metadata belongs to this builder, and the name has one byte.
        let subprogram = unsafe {
            let ty = ffi::LLVMDIBuilderCreateSubroutineType(self.builder, file, ptr::null(), 0, 0);
            let subprogram = ffi::LLVMDIBuilderCreateFunction(
                self.builder,
                file,
                name,
                1,
                name,
                0,
                file,
                line,
                ty,
                0,
                1,
                line,
                0,
                1,
            );
            ffi::LLVMSetSubprogram(function.raw, subprogram);
            subprogram
        };
        let mut scopes = HashMap::new();
        for (instruction, location) in function.instructions().zip(locations) {
            let scope = *scopes.entry(location.file).or_insert_with(|| {
                let file = self.file(location.file);
                // SAFETY: the subprogram and the file belong to this builder.
                unsafe {
                    ffi::LLVMDIBuilderCreateLexicalBlockFile(self.builder, subprogram, file, 0)
                }
            });
            let Location { line, column, .. } = *location;
            // SAFETY: the scope lies in the subprogram of the instruction's function.
            unsafe {
                let location = ffi::LLVMDIBuilderCreateDebugLocation(
                    self.context,
                    line,
                    column,
                    scope,
                    ptr::null_mut(),
                );
                ffi::LLVMInstructionSetDebugLoc(instruction.raw, location);
            }
        }
    }
}

impl Drop for LineTable<'_> {
    fn drop(&mut self) {
        // SAFETY: nothing else refers to the builder, and its module is still borrowed.
        unsafe {
            ffi::LLVMDIBuilderFinalize(self.builder);
            ffi::LLVMDisposeDIBuilder(self.builder);
        }
    }
}
