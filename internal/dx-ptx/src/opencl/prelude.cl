#pragma OPENCL FP_CONTRACT OFF

// PTX memory has no types, so no access may rely on C's aliasing rules.
#define DX_ALIAS(type) \
    typedef type __attribute__((may_alias)) any_##type; \
    typedef type##2 __attribute__((may_alias)) any_##type##2; \
    typedef type##4 __attribute__((may_alias)) any_##type##4;
DX_ALIAS(uchar) DX_ALIAS(ushort) DX_ALIAS(uint) DX_ALIAS(ulong)

// The top four bits of a generic address. Any others mean a buffer.
#define DX_SHARED (1UL << 60)
#define DX_PRIVATE (2UL << 60)
#define DX_STATIC (3UL << 60)
#define DX_IS(space, address) ((address) >> 60 == (space) >> 60)
#define DX_TAG_PRIVATE(address) ((address) << 4 >> 4 | DX_PRIVATE)
#define DX_UNTAG_PRIVATE(address) ((ulong)((long)((address) << 4) >> 4))

// OpenCL promises nothing of the `native_` functions, and Intel's have 12 bits.
#if defined(DX_NVIDIA) || defined(__AMDGCN__)
#define DX_FAST(function) native_##function
#define DX_FAST_DIVIDE(a, b) native_divide(a, b)
#define DX_FAST_RECIP(a) native_recip(a)
#else
#define DX_FAST(function) function
#define DX_FAST_DIVIDE(a, b) ((a) / (b))
#define DX_FAST_RECIP(a) (1 / (a))
#endif

#if __OPENCL_C_VERSION__ == 200 || defined(__opencl_c_atomic_order_seq_cst)
#define DX_FENCE_ORDER memory_order_seq_cst
#else
#define DX_FENCE_ORDER memory_order_acq_rel
#endif
#define DX_DEVICE_FENCE \
    atomic_work_item_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE, DX_FENCE_ORDER, memory_scope_device)

#define DX_BLOCK_BARRIER barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define DX_UNLIKELY(condition) __builtin_expect(condition, 0)

// They are passed around, because in work-item loops they are not the work-item's own. The
// compiler cannot see the value of `zero`.
typedef struct { uint thread[3], block[3], block_dim[3], grid_dim[3], number, zero; } Ids;

#define DX_INLINE static inline __attribute__((always_inline))

#ifdef DX_NVIDIA
DX_INLINE float dx_rcp_approx(float a) { asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(a)); return a; }
DX_INLINE float dx_rsqrt_approx(float a) { asm("rsqrt.approx.ftz.f32 %0, %0;" : "+f"(a)); return a; }
#endif

// PTX clamps the amount of a shift, where C would mask it.
#define DX_BITS(U, S, BITS) \
    DX_INLINE U dx_shl##BITS(U a, uint n) { return n < BITS ? a << n : 0; } \
    DX_INLINE U dx_shr_u##BITS(U a, uint n) { return n < BITS ? a >> n : 0; } \
    DX_INLINE U dx_shr_s##BITS(S a, uint n) { return a >> (n < BITS ? n : BITS - 1); } \
    DX_INLINE U dx_bfe_u##BITS(U a, uint at, uint len) { \
        return dx_shr_u##BITS(a, at & 255) & ~dx_shl##BITS(~(U)0, len & 255); \
    } \
    DX_INLINE U dx_bfe_s##BITS(S a, uint at, uint len) { \
        uint spare = (len & 255) < BITS ? BITS - (len & 255) : 0; \
        return dx_shr_s##BITS(dx_shl##BITS(dx_shr_s##BITS(a, at & 255), spare), spare); \
    } \
    DX_INLINE U dx_bfi##BITS(U field, U into, uint at, uint len) { \
        U mask = dx_shl##BITS(~dx_shl##BITS(~(U)0, len & 255), at & 255); \
        return (into & ~mask) | (dx_shl##BITS(field, at & 255) & mask); \
    }
DX_BITS(uint, int, 32)
DX_BITS(ulong, long, 64)

DX_INLINE uint dx_brev32(uint a) {
    a = (a & 0x55555555u) << 1 | (a >> 1 & 0x55555555u);
    a = (a & 0x33333333u) << 2 | (a >> 2 & 0x33333333u);
    a = (a & 0x0f0f0f0fu) << 4 | (a >> 4 & 0x0f0f0f0fu);
    return a << 24 | (a & 0xff00u) << 8 | (a >> 8 & 0xff00u) | a >> 24;
}

DX_INLINE ulong dx_brev64(ulong a) { return (ulong)dx_brev32(a) << 32 | dx_brev32(a >> 32); }

DX_INLINE uint dx_pick(ulong bytes, uint choice) {
    uint byte = (uint)(bytes >> 8 * (choice & 7)) & 255;
    return choice & 8 ? (byte >> 7) * 255 : byte;
}

DX_INLINE uint dx_prmt(uint low, uint high, uint choices) {
    ulong bytes = (ulong)high << 32 | low;
    return dx_pick(bytes, choices) | dx_pick(bytes, choices >> 4) << 8 |
           dx_pick(bytes, choices >> 8) << 16 | dx_pick(bytes, choices >> 12) << 24;
}

// Bytes may alias anything, and `half` is a type only for memory.
DX_INLINE float dx_from_half(ushort bits) {
    uchar bytes[2] __attribute__((aligned(2))) = {bits, bits >> 8};
    return vload_half(0, (const __private half *)bytes);
}
DX_INLINE ushort dx_to_half(float x) {
    uchar bytes[2] __attribute__((aligned(2)));
    vstore_half_rte(x, 0, (__private half *)bytes);
    return bytes[0] | bytes[1] << 8;
}
