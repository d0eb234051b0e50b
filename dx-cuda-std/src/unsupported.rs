//! What only NVIDIA's hardware can do. A call is a compile error that says what to write instead.

macro_rules! refused {
    ($reason:ident: $message:literal, $fix:literal;
     $($name:ident$(<$generic:ident>)?($($parameter:ty),*) -> $result:ty;)*) => {
        #[diagnostic::on_unimplemented(
            message = $message, label = "not in dx-cuda-std", note = $fix
        )]
        pub trait $reason {}

        // With a lifetime in it, the bound is checked at each call and not here.
        $(
            #[doc(hidden)]
            pub fn $name<'a, $($generic)?>($(_: $parameter),*) -> $result where &'a (): $reason {
                unreachable!()
            }
        )*
    };
}

refused! {
    SharedTotal: "the total of shared memory differs between backends",
    "use `mem::dynamic_smem_size()`, or ask dx-runtime's `Function` on the host";
    total_smem_size() -> u32;
}

#[doc(hidden)]
pub mod misc {
    refused! {
        Hardware: "only NVIDIA's hardware has this instruction",
        "write it with `core::arch::asm!` in the kernel, which then runs on CUDA alone; to time \
         a kernel, use events";
        breakpoint() -> ();
        clock() -> u64;
        profiler_counter(u32) -> ();
    }
}

#[doc(hidden)]
pub mod ptr {
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub enum AddressSpace {
        Global,
        Shared,
        Constant,
        Local,
    }

    refused! {
        Spaces: "the CPU has no address spaces",
        "use the plain pointer, whose space dx finds by itself";
        is_in_address_space<T>(*const T, AddressSpace) -> bool;
        convert_generic_to_specific_address_space<T>(*const T, AddressSpace) -> *const T;
        convert_specific_address_space_to_generic<T>(*const T, AddressSpace) -> *const T;
    }
}

#[doc(hidden)]
pub mod cfg {
    #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
    pub enum ComputeCapability {
        Compute35,
        Compute37,
        Compute50,
        Compute52,
        Compute53,
        Compute60,
        Compute61,
        Compute62,
        Compute70,
        Compute72,
        Compute75,
        Compute80,
    }

    #[diagnostic::on_unimplemented(
        message = "one build of a kernel serves every device",
        note = "remove the test: all of dx-cuda-std works on each of them"
    )]
    pub trait Capability {}

    impl ComputeCapability {
        pub fn from_cuda_arch_env<'a>() -> Self
        where
            &'a (): Capability,
        {
            unreachable!()
        }
    }
}
