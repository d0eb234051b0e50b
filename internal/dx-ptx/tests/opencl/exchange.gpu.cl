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
    uint r3 = 0;
    ulong r0 = 0, r1 = 0, r2 = 0;
b0:;
    r0 = *(__private any_ulong*)(v0 + 88);
    r1 = 0x0UL;
    r2 = r1;
    r3 = ids->thread[0];
    *(__local any_uint*)(shared + (int)r2) = (uint)(r3);
    DX_BLOCK_BARRIER;
    r3 = *(__local any_uint*)(shared + (int)r2);
    *(__global any_uint*)(buffer4 + (r0 - (ulong)buffer4)) = (uint)(r3);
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
    __local uint4 shared[1];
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
