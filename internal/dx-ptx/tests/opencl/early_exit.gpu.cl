#include "prelude.cl"

// The kernel.
typedef struct { ulong words[14]; } Arguments;
typedef struct { Arguments arguments; ushort4 size; uint first_block, grid_width; } Launch;
#include "team.cl"

DX_INLINE void body(const Ids* ids, __local uchar* shared, __global uchar* statics,
    __private uchar* v0, Team* team,
    __global uchar* buffer0,
    __global uchar* buffer1,
    __global uchar* buffer2,
    const __global uchar* restrict buffer3,
    __global uchar* buffer4)
{
    bool r1 = 0, r4 = 0;
    uint r0 = 0, r3 = 0;
    ulong r2 = 0;
b0:;
    r0 = ids->thread[0];
    r1 = r0 > 0x63u;
    if (r1) goto b2; else goto b1;
b1:;
    r3 = 0x1u;
    goto b3;
b2:;
    r3 = 0xffffffffu;
b3:;
    r4 = r3 == 0x1u;
    DX_BLOCK_BARRIER;
    if (r4) goto b4; else goto b5;
b4:;
    r2 = *(__private any_ulong*)(v0 + 88);
    *(__global any_uint*)(buffer4 + (r2 - (ulong)buffer4)) = (uint)(r0);
    r3 = 0xffffffffu;
b5:;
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
    __local uint* votes = 0;
    Team team = {votes, 0, 0};
    body(&ids, (__local uchar*)shared, statics, (__private uchar*)&block, &team, buffer0, buffer1, buffer2, buffer3, buffer4);
}
