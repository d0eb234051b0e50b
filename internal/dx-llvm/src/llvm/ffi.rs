//! The part of LLVM's C API that dx calls, looked up in a library that is loaded at run time.
//!
//! The declarations follow the headers under `llvm-c/`. llvm-sys is no help here, because it needs
//! `llvm-config` at build time and rustc's toolchain has none.

use std::ffi::{c_char, c_int, c_uint, c_void};
use std::sync::OnceLock;

use libloading::Library;

macro_rules! opaque_types {
    ($($reference:ident = $target:ident;)*) => {$(
        pub enum $target {}
        pub type $reference = *mut $target;
    )*};
}

opaque_types! {
    AttributeRef = OpaqueAttribute;
    BlockRef = OpaqueBlock;
    BufferRef = OpaqueBuffer;
    BuilderRef = OpaqueBuilder;
    ContextRef = OpaqueContext;
    DebugBuilderRef = OpaqueDebugBuilder;
    DiagnosticRef = OpaqueDiagnostic;
    ErrorRef = OpaqueError;
    MachineRef = OpaqueMachine;
    MetadataRef = OpaqueMetadata;
    ModuleRef = OpaqueModule;
    PassOptionsRef = OpaquePassOptions;
    TargetDataRef = OpaqueTargetData;
    TargetRef = OpaqueTarget;
    TypeRef = OpaqueType;
    UseRef = OpaqueUse;
    ValueRef = OpaqueValue;
}

/// A C `LLVMBool`. Functions that can fail return a value other than zero when they do.
pub type Bool = c_int;
type Text = *const c_char;

/// The functions of the one LLVM that this process uses.
pub static TABLE: OnceLock<Table> = OnceLock::new();

macro_rules! functions {
    ($(fn $name:ident($($parameter:ident: $type:ty),*) $(-> $result:ty)?;)*) => {
        #[allow(non_snake_case)]
        pub struct Table {
            $($name: unsafe extern "C" fn($($type),*) $(-> $result)?,)*
            /// The pointers are valid while the library stays loaded.
            _library: Library,
        }

        impl Table {
            /// The error is the name of a function that the library lacks.
            pub fn read(library: Library) -> Result<Self, &'static str> {
                Ok(Self {
                    // SAFETY: each type is the one that LLVM's headers declare for that name.
                    $($name: *unsafe { library.get(concat!(stringify!($name), "\0").as_bytes()) }.map_err(|_| stringify!($name))?,)*
                    _library: library,
                })
            }
        }

        $(
            #[allow(non_snake_case, clippy::too_many_arguments)]
            #[inline(always)]
            pub unsafe fn $name($($parameter: $type),*) $(-> $result)? {
                let table = TABLE.get().expect("an `Llvm` is loaded before any other call");
                // SAFETY: the caller keeps to the function's contract in LLVM's headers.
                unsafe { (table.$name)($($parameter),*) }
            }
        )*
    };
}

functions! {
    // The process.
    fn LLVMInitializeNVPTXTargetInfo();
    fn LLVMInitializeNVPTXTarget();
    fn LLVMInitializeNVPTXTargetMC();
    fn LLVMInitializeNVPTXAsmPrinter();
    fn LLVMParseCommandLineOptions(count: c_int, options: *const Text, overview: Text);
    fn LLVMInstallFatalErrorHandler(handler: extern "C" fn(Text));
    fn LLVMDisposeMessage(message: *mut c_char);

    // Contexts and modules.
    fn LLVMContextCreate() -> ContextRef;
    fn LLVMContextDispose(context: ContextRef);
    fn LLVMContextSetDiscardValueNames(context: ContextRef, discard: Bool);
    fn LLVMContextSetDiagnosticHandler(context: ContextRef, handler: extern "C" fn(DiagnosticRef, *mut c_void), data: *mut c_void);
    fn LLVMGetDiagInfoDescription(diagnostic: DiagnosticRef) -> *mut c_char;
    fn LLVMGetDiagInfoSeverity(diagnostic: DiagnosticRef) -> c_uint;
    fn LLVMCreateMemoryBufferWithMemoryRangeCopy(data: Text, len: usize, name: Text) -> BufferRef;
    fn LLVMGetBufferStart(buffer: BufferRef) -> Text;
    fn LLVMGetBufferSize(buffer: BufferRef) -> usize;
    fn LLVMDisposeMemoryBuffer(buffer: BufferRef);
    fn LLVMModuleCreateWithNameInContext(name: Text, context: ContextRef) -> ModuleRef;
    fn LLVMGetBitcodeModuleInContext2(context: ContextRef, buffer: BufferRef, module: *mut ModuleRef) -> Bool;
    fn LLVMLinkModules2(destination: ModuleRef, source: ModuleRef) -> Bool;
    fn LLVMCloneModule(module: ModuleRef) -> ModuleRef;
    fn LLVMVerifyModule(module: ModuleRef, action: c_uint, message: *mut *mut c_char) -> Bool;
    fn LLVMPrintModuleToString(module: ModuleRef) -> *mut c_char;
    fn LLVMDisposeModule(module: ModuleRef);
    fn LLVMGetModuleDataLayout(module: ModuleRef) -> TargetDataRef;
    fn LLVMGetFirstFunction(module: ModuleRef) -> ValueRef;
    fn LLVMGetNextFunction(function: ValueRef) -> ValueRef;
    fn LLVMGetFirstGlobal(module: ModuleRef) -> ValueRef;
    fn LLVMGetNextGlobal(variable: ValueRef) -> ValueRef;
    fn LLVMGetNamedFunctionWithLength(module: ModuleRef, name: Text, len: usize) -> ValueRef;
    fn LLVMAddFunction(module: ModuleRef, name: Text, ty: TypeRef) -> ValueRef;
    fn LLVMDeleteGlobal(variable: ValueRef);
    fn LLVMLookupIntrinsicID(name: Text, len: usize) -> c_uint;
    fn LLVMIntrinsicIsOverloaded(id: c_uint) -> Bool;
    fn LLVMGetIntrinsicDeclaration(module: ModuleRef, id: c_uint, types: *const TypeRef, count: usize) -> ValueRef;

    // Types.
    fn LLVMGetTypeKind(ty: TypeRef) -> c_uint;
    fn LLVMGetTypeContext(ty: TypeRef) -> ContextRef;
    fn LLVMIntTypeInContext(context: ContextRef, bits: c_uint) -> TypeRef;
    fn LLVMGetIntTypeWidth(ty: TypeRef) -> c_uint;
    fn LLVMGetElementType(ty: TypeRef) -> TypeRef;
    fn LLVMArrayType2(element: TypeRef, len: u64) -> TypeRef;
    fn LLVMGetVectorSize(ty: TypeRef) -> c_uint;
    fn LLVMFunctionType(result: TypeRef, parameters: *const TypeRef, count: c_uint, variadic: Bool) -> TypeRef;
    fn LLVMGetReturnType(ty: TypeRef) -> TypeRef;
    fn LLVMCountStructElementTypes(ty: TypeRef) -> c_uint;
    fn LLVMStructGetTypeAtIndex(ty: TypeRef, index: c_uint) -> TypeRef;
    fn LLVMABISizeOfType(layout: TargetDataRef, ty: TypeRef) -> u64;
    fn LLVMOffsetOfElement(layout: TargetDataRef, ty: TypeRef, index: c_uint) -> u64;
    fn LLVMStoreSizeOfType(layout: TargetDataRef, ty: TypeRef) -> u64;

    // Values.
    fn LLVMTypeOf(value: ValueRef) -> TypeRef;
    fn LLVMGetValueName2(value: ValueRef, len: *mut usize) -> Text;
    fn LLVMSetValueName2(value: ValueRef, name: Text, len: usize);
    fn LLVMReplaceAllUsesWith(old: ValueRef, new: ValueRef);
    fn LLVMGetFirstUse(value: ValueRef) -> UseRef;
    fn LLVMGetNextUse(current: UseRef) -> UseRef;
    fn LLVMGetUser(current: UseRef) -> ValueRef;
    fn LLVMGetNumOperands(user: ValueRef) -> c_int;
    fn LLVMGetOperand(user: ValueRef, index: c_uint) -> ValueRef;
    fn LLVMSetOperand(user: ValueRef, index: c_uint, value: ValueRef);
    fn LLVMIsAConstantInt(value: ValueRef) -> ValueRef;
    fn LLVMIsAConstantStruct(value: ValueRef) -> ValueRef;
    fn LLVMIsNull(value: ValueRef) -> Bool;
    fn LLVMIsUndef(value: ValueRef) -> Bool;
    fn LLVMIsAFunction(value: ValueRef) -> ValueRef;
    fn LLVMIsAGlobalVariable(value: ValueRef) -> ValueRef;
    fn LLVMIsAInlineAsm(value: ValueRef) -> ValueRef;
    fn LLVMIsAInstruction(value: ValueRef) -> ValueRef;
    fn LLVMIsConstant(value: ValueRef) -> Bool;
    fn LLVMConstNull(ty: TypeRef) -> ValueRef;
    fn LLVMConstInt(ty: TypeRef, value: u64, sign_extend: Bool) -> ValueRef;
    fn LLVMConstReal(ty: TypeRef, value: f64) -> ValueRef;
    fn LLVMConstVector(elements: *const ValueRef, count: c_uint) -> ValueRef;
    fn LLVMConstIntGetZExtValue(constant: ValueRef) -> u64;
    fn LLVMConstIntGetSExtValue(constant: ValueRef) -> i64;
    fn LLVMGetInlineAsmAsmString(assembly: ValueRef, len: *mut usize) -> Text;
    fn LLVMGetInlineAsmHasSideEffects(assembly: ValueRef) -> Bool;

    // Functions and global variables.
    fn LLVMIsDeclaration(global: ValueRef) -> Bool;
    fn LLVMGetLinkage(global: ValueRef) -> c_uint;
    fn LLVMSetLinkage(global: ValueRef, linkage: c_uint);
    fn LLVMSetVisibility(global: ValueRef, visibility: c_uint);
    fn LLVMGetUnnamedAddress(global: ValueRef) -> c_uint;
    fn LLVMGetSection(global: ValueRef) -> Text;
    fn LLVMGlobalGetValueType(global: ValueRef) -> TypeRef;
    fn LLVMIsGlobalConstant(variable: ValueRef) -> Bool;
    fn LLVMSetExternallyInitialized(variable: ValueRef, is_external: Bool);
    fn LLVMGetFunctionCallConv(function: ValueRef) -> c_uint;
    fn LLVMGetIntrinsicID(function: ValueRef) -> c_uint;
    fn LLVMCountParams(function: ValueRef) -> c_uint;
    fn LLVMGetParam(function: ValueRef, index: c_uint) -> ValueRef;
    fn LLVMGetEnumAttributeKindForName(name: Text, len: usize) -> c_uint;
    fn LLVMCreateEnumAttribute(context: ContextRef, kind: c_uint, value: u64) -> AttributeRef;
    fn LLVMAddAttributeAtIndex(function: ValueRef, index: c_uint, attribute: AttributeRef);
    fn LLVMRemoveEnumAttributeAtIndex(function: ValueRef, index: c_uint, kind: c_uint);
    fn LLVMGetEnumAttributeAtIndex(function: ValueRef, index: c_uint, kind: c_uint) -> AttributeRef;
    fn LLVMAppendBasicBlockInContext(context: ContextRef, function: ValueRef, name: Text) -> BlockRef;
    fn LLVMGetFirstBasicBlock(function: ValueRef) -> BlockRef;
    fn LLVMGetNextBasicBlock(block: BlockRef) -> BlockRef;
    fn LLVMGetBasicBlockParent(block: BlockRef) -> ValueRef;
    fn LLVMInsertBasicBlockInContext(context: ContextRef, next: BlockRef, name: Text) -> BlockRef;
    fn LLVMBasicBlockAsValue(block: BlockRef) -> ValueRef;
    fn LLVMGetBasicBlockTerminator(block: BlockRef) -> ValueRef;

    // Instructions.
    fn LLVMGetFirstInstruction(block: BlockRef) -> ValueRef;
    fn LLVMGetNextInstruction(instruction: ValueRef) -> ValueRef;
    fn LLVMGetInstructionParent(instruction: ValueRef) -> BlockRef;
    fn LLVMGetInstructionOpcode(instruction: ValueRef) -> c_uint;
    fn LLVMInstructionEraseFromParent(instruction: ValueRef);
    fn LLVMGetCalledValue(call: ValueRef) -> ValueRef;
    fn LLVMAddCallSiteAttribute(call: ValueRef, index: c_uint, attribute: AttributeRef);
    fn LLVMGetCallSiteEnumAttribute(call: ValueRef, index: c_uint, kind: c_uint) -> AttributeRef;
    fn LLVMGetEnumAttributeValue(attribute: AttributeRef) -> u64;
    fn LLVMRemoveCallSiteEnumAttribute(call: ValueRef, index: c_uint, kind: c_uint);
    fn LLVMGetNumArgOperands(call: ValueRef) -> c_uint;
    fn LLVMInstructionClone(instruction: ValueRef) -> ValueRef;
    fn LLVMInstructionRemoveFromParent(instruction: ValueRef);
    fn LLVMGetNumSuccessors(terminator: ValueRef) -> c_uint;
    fn LLVMGetSuccessor(terminator: ValueRef, index: c_uint) -> BlockRef;
    fn LLVMSetSuccessor(terminator: ValueRef, index: c_uint, block: BlockRef);
    fn LLVMCountIncoming(phi: ValueRef) -> c_uint;
    fn LLVMGetIncomingBlock(phi: ValueRef, index: c_uint) -> BlockRef;
    fn LLVMAddIncoming(phi: ValueRef, values: *const ValueRef, blocks: *const BlockRef, count: c_uint);
    fn LLVMGetICmpPredicate(comparison: ValueRef) -> c_uint;
    fn LLVMGetFCmpPredicate(comparison: ValueRef) -> c_uint;
    fn LLVMGetVolatile(access: ValueRef) -> Bool;
    fn LLVMGetIsDisjoint(instruction: ValueRef) -> Bool;
    fn LLVMGetIndices(instruction: ValueRef) -> *const c_uint;
    fn LLVMGetNSW(instruction: ValueRef) -> Bool;
    fn LLVMGetNUW(instruction: ValueRef) -> Bool;
    fn LLVMSetNSW(instruction: ValueRef, on: Bool);
    fn LLVMSetNUW(instruction: ValueRef, on: Bool);
    fn LLVMSetICmpSameSign(instruction: ValueRef, on: Bool);
    fn LLVMGetAllocatedType(instruction: ValueRef) -> TypeRef;
    fn LLVMGetAlignment(instruction: ValueRef) -> c_uint;
    fn LLVMSetAlignment(instruction: ValueRef, bytes: c_uint);
    fn LLVMCanValueUseFastMathFlags(value: ValueRef) -> Bool;
    fn LLVMGetFastMathFlags(instruction: ValueRef) -> c_uint;
    fn LLVMSetFastMathFlags(instruction: ValueRef, flags: c_uint);
    fn LLVMGetOrdering(instruction: ValueRef) -> c_uint;
    fn LLVMSetOrdering(instruction: ValueRef, ordering: c_uint);
    fn LLVMGetCmpXchgSuccessOrdering(instruction: ValueRef) -> c_uint;
    fn LLVMSetCmpXchgSuccessOrdering(instruction: ValueRef, ordering: c_uint);
    fn LLVMGetCmpXchgFailureOrdering(instruction: ValueRef) -> c_uint;
    fn LLVMSetCmpXchgFailureOrdering(instruction: ValueRef, ordering: c_uint);
    fn LLVMGetGEPSourceElementType(instruction: ValueRef) -> TypeRef;
    fn LLVMGEPGetNoWrapFlags(instruction: ValueRef) -> c_uint;

    // Building instructions.
    fn LLVMCreateBuilderInContext(context: ContextRef) -> BuilderRef;
    fn LLVMDisposeBuilder(builder: BuilderRef);
    fn LLVMPositionBuilderBefore(builder: BuilderRef, instruction: ValueRef);
    fn LLVMPositionBuilderAtEnd(builder: BuilderRef, block: BlockRef);
    fn LLVMSetCurrentDebugLocation2(builder: BuilderRef, location: MetadataRef);
    fn LLVMBuildBinOp(builder: BuilderRef, opcode: c_uint, left: ValueRef, right: ValueRef, name: Text) -> ValueRef;
    fn LLVMBuildCast(builder: BuilderRef, opcode: c_uint, value: ValueRef, ty: TypeRef, name: Text) -> ValueRef;
    fn LLVMBuildCall2(builder: BuilderRef, ty: TypeRef, callee: ValueRef, arguments: *const ValueRef, count: c_uint, name: Text) -> ValueRef;
    fn LLVMBuildAlloca(builder: BuilderRef, ty: TypeRef, name: Text) -> ValueRef;
    fn LLVMBuildLoad2(builder: BuilderRef, ty: TypeRef, address: ValueRef, name: Text) -> ValueRef;
    fn LLVMBuildStore(builder: BuilderRef, value: ValueRef, address: ValueRef) -> ValueRef;
    fn LLVMBuildFence(builder: BuilderRef, ordering: c_uint, single_thread: Bool, name: Text) -> ValueRef;
    fn LLVMBuildGEPWithNoWrapFlags(builder: BuilderRef, ty: TypeRef, pointer: ValueRef, indices: *const ValueRef, count: c_uint, name: Text, flags: c_uint) -> ValueRef;
    fn LLVMBuildICmp(builder: BuilderRef, predicate: c_uint, left: ValueRef, right: ValueRef, name: Text) -> ValueRef;
    fn LLVMBuildFCmp(builder: BuilderRef, predicate: c_uint, left: ValueRef, right: ValueRef, name: Text) -> ValueRef;
    fn LLVMBuildSelect(builder: BuilderRef, condition: ValueRef, yes: ValueRef, no: ValueRef, name: Text) -> ValueRef;
    fn LLVMBuildFreeze(builder: BuilderRef, value: ValueRef, name: Text) -> ValueRef;
    fn LLVMBuildPhi(builder: BuilderRef, ty: TypeRef, name: Text) -> ValueRef;
    fn LLVMBuildBr(builder: BuilderRef, target: BlockRef) -> ValueRef;
    fn LLVMBuildCondBr(builder: BuilderRef, condition: ValueRef, yes: BlockRef, no: BlockRef) -> ValueRef;
    fn LLVMInsertIntoBuilder(builder: BuilderRef, instruction: ValueRef);
    fn LLVMGetInlineAsm(ty: TypeRef, text: Text, len: usize, constraints: Text, constraints_len: usize, has_side_effects: Bool, aligns_stack: Bool, dialect: c_uint, can_throw: Bool) -> ValueRef;
    fn LLVMVoidTypeInContext(context: ContextRef) -> TypeRef;
    fn LLVMBuildRetVoid(builder: BuilderRef) -> ValueRef;
    fn LLVMBuildUnreachable(builder: BuilderRef) -> ValueRef;

    // Metadata.
    fn LLVMGetMDKindIDInContext(context: ContextRef, name: Text, len: c_uint) -> c_uint;
    fn LLVMGetMetadata(instruction: ValueRef, kind: c_uint) -> ValueRef;
    fn LLVMSetMetadata(instruction: ValueRef, kind: c_uint, node: ValueRef);
    fn LLVMMDStringInContext2(context: ContextRef, text: Text, len: usize) -> MetadataRef;
    fn LLVMMDNodeInContext2(context: ContextRef, operands: *const MetadataRef, count: usize) -> MetadataRef;
    fn LLVMValueAsMetadata(value: ValueRef) -> MetadataRef;
    fn LLVMTemporaryMDNode(context: ContextRef, operands: *const MetadataRef, count: usize) -> MetadataRef;
    fn LLVMMetadataReplaceAllUsesWith(temporary: MetadataRef, new: MetadataRef);

    // Debug information.
    fn LLVMInstructionGetDebugLoc(instruction: ValueRef) -> MetadataRef;
    fn LLVMInstructionSetDebugLoc(instruction: ValueRef, location: MetadataRef);
    fn LLVMDILocationGetLine(location: MetadataRef) -> c_uint;
    fn LLVMDILocationGetColumn(location: MetadataRef) -> c_uint;
    fn LLVMDILocationGetScope(location: MetadataRef) -> MetadataRef;
    fn LLVMDILocationGetInlinedAt(location: MetadataRef) -> MetadataRef;
    fn LLVMDIScopeGetFile(scope: MetadataRef) -> MetadataRef;
    fn LLVMDIFileGetDirectory(file: MetadataRef, len: *mut c_uint) -> Text;
    fn LLVMDIFileGetFilename(file: MetadataRef, len: *mut c_uint) -> Text;
    fn LLVMMetadataAsValue(context: ContextRef, metadata: MetadataRef) -> ValueRef;
    fn LLVMGetMDString(value: ValueRef, len: *mut c_uint) -> Text;
    fn LLVMStripModuleDebugInfo(module: ModuleRef) -> Bool;
    fn LLVMGetSubprogram(function: ValueRef) -> MetadataRef;
    fn LLVMSetSubprogram(function: ValueRef, subprogram: MetadataRef);
    fn LLVMCreateDIBuilder(module: ModuleRef) -> DebugBuilderRef;
    fn LLVMDIBuilderFinalize(builder: DebugBuilderRef);
    fn LLVMDisposeDIBuilder(builder: DebugBuilderRef);
    fn LLVMDIBuilderCreateFile(builder: DebugBuilderRef, name: Text, name_len: usize, folder: Text, folder_len: usize) -> MetadataRef;
    fn LLVMDIBuilderCreateCompileUnit(builder: DebugBuilderRef, language: c_uint, file: MetadataRef, producer: Text, producer_len: usize, is_optimised: Bool, flags: Text, flags_len: usize, runtime_version: c_uint, split_name: Text, split_name_len: usize, emission_kind: c_uint, dwo_id: c_uint, split_inlining: Bool, for_profiling: Bool, sysroot: Text, sysroot_len: usize, sdk: Text, sdk_len: usize) -> MetadataRef;
    fn LLVMDIBuilderCreateSubroutineType(builder: DebugBuilderRef, file: MetadataRef, types: *const MetadataRef, count: c_uint, flags: c_uint) -> MetadataRef;
    fn LLVMDIBuilderCreateFunction(builder: DebugBuilderRef, scope: MetadataRef, name: Text, name_len: usize, symbol: Text, symbol_len: usize, file: MetadataRef, line: c_uint, ty: MetadataRef, is_local: Bool, is_definition: Bool, scope_line: c_uint, flags: c_uint, is_optimised: Bool) -> MetadataRef;
    fn LLVMDIBuilderCreateLexicalBlockFile(builder: DebugBuilderRef, scope: MetadataRef, file: MetadataRef, discriminator: c_uint) -> MetadataRef;
    fn LLVMDIBuilderCreateDebugLocation(context: ContextRef, line: c_uint, column: c_uint, scope: MetadataRef, inlined_at: MetadataRef) -> MetadataRef;

    // Optimising and generating code.
    fn LLVMGetTargetFromTriple(triple: Text, target: *mut TargetRef, message: *mut *mut c_char) -> Bool;
    fn LLVMCreateTargetMachine(target: TargetRef, triple: Text, cpu: Text, features: Text, level: c_uint, relocation: c_uint, code_model: c_uint) -> MachineRef;
    fn LLVMDisposeTargetMachine(machine: MachineRef);
    fn LLVMCreatePassBuilderOptions() -> PassOptionsRef;
    fn LLVMDisposePassBuilderOptions(options: PassOptionsRef);
    fn LLVMPassBuilderOptionsSetInlinerThreshold(options: PassOptionsRef, threshold: c_int);
    fn LLVMRunPasses(module: ModuleRef, passes: Text, machine: MachineRef, options: PassOptionsRef) -> ErrorRef;
    fn LLVMRunPassesOnFunction(function: ValueRef, passes: Text, machine: MachineRef, options: PassOptionsRef) -> ErrorRef;
    fn LLVMGetErrorMessage(error: ErrorRef) -> *mut c_char;
    fn LLVMDisposeErrorMessage(message: *mut c_char);
    fn LLVMTargetMachineEmitToMemoryBuffer(machine: MachineRef, module: ModuleRef, kind: c_uint, message: *mut *mut c_char, buffer: *mut BufferRef) -> Bool;
}
