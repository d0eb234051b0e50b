
// A SIMD group's values, in 8 lanes. A predicate is a byte that holds 0 or 1.
#define DX_LANES_OF(type) \
    typedef type##8 __attribute__((may_alias, aligned(sizeof(type)))) lanes_##type;
DX_LANES_OF(uchar) DX_LANES_OF(ushort) DX_LANES_OF(uint) DX_LANES_OF(ulong)
#define DX_STEPS(type, stride) ((type##8)(0, 1, 2, 3, 4, 5, 6, 7) * (type)(stride))
#define DX_CAST(type, vector) __builtin_convertvector(vector, type)
#define DX_ANY(predicate) (as_ulong(predicate) != 0)
#define DX_ALL(predicate) (as_ulong(predicate) == 0x0101010101010101UL)
