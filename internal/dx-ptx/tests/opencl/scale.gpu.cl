#include "prelude.cl"

// The kernel.
typedef struct { ulong words[14]; } Arguments;
typedef struct { Arguments arguments; ushort4 size; uint first_block, grid_width; } Launch;

DX_INLINE void body(const Ids* ids, __local uchar* shared, __global uchar* statics,
    __private uchar* v0,
    __global uchar* buffer0,
    __global uchar* buffer1,
    __global uchar* buffer2,
    const __global uchar* restrict buffer3,
    __global uchar* buffer4)
{
    uint r2 = 0, r5 = 0, r6 = 0;
    ulong r0 = 0, r1 = 0, r3 = 0, r4 = 0, r7 = 0;
b0:;
    r0 = *(__private any_ulong*)(v0 + 88);
    r1 = *(__private any_ulong*)(v0 + 72);
    r2 = ids->thread[0];
    r3 = (ulong)((ulong)r2 * (ulong)0x4u);
    r4 = r1 + r3;
    r5 = *(__global any_uint*)(buffer3 + (r4 - (ulong)buffer3));
    r6 = as_uint(as_float(r5) * as_float(0x40000000u));
    r7 = r0 + r3;
    *(__global any_uint*)(buffer4 + (r7 - (ulong)buffer4)) = (uint)(r6);
    return;
}

#ifdef DX_ON_CPU
__attribute__((vec_type_hint(uint4)))
#endif
__kernel void demo__kernel(Launch launch,
    __global uchar* buffer0,
    __global uchar* buffer1,
    __global uchar* buffer2,
    const __global uchar* restrict buffer3,
    __global uchar* buffer4)
{
    __global uchar* statics = 0;
    __local uint4* shared = 0;
    Ids ids = {{get_local_id(0), get_local_id(1), get_local_id(2)},
               {get_group_id(0), get_group_id(1), get_group_id(2)},
               {get_local_size(0), get_local_size(1), get_local_size(2)},
               {get_num_groups(0), get_num_groups(1), get_num_groups(2)}, 0};
    ids.number = (ids.thread[2] * ids.block_dim[1] + ids.thread[1]) * ids.block_dim[0] + ids.thread[0];
    ids.zero = launch.size.w;
    ids.block[0] += launch.first_block;
    ids.grid_dim[0] = launch.grid_width;
    Arguments block __attribute__((aligned(16))) = launch.arguments;
    block.words[0] += (ulong)buffer0;
    block.words[1] += (ulong)buffer1;
    block.words[4] += (ulong)buffer2;
    block.words[9] += (ulong)buffer3;
    block.words[11] += (ulong)buffer4;
    body(&ids, (__local uchar*)shared, statics, (__private uchar*)&block, buffer0, buffer1, buffer2, buffer3, buffer4);
}
