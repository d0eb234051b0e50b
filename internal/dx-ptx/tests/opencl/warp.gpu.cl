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
    bool r2 = 0, r5 = 0, r7 = 0, r8 = 0, r10 = 0;
    uint r0 = 0, r1 = 0, r4 = 0, r6 = 0, r9 = 0;
    ulong r3 = 0;
b0:;
    r0 = (ids->number & 31);
b1:;
    r4 = 0x1u;
b2:;
    r5 = r4 == 0x1u;
    r6 = dx_shuffle(ids, team, r0, 0x3u);
    if (r5) goto b4; else goto b3;
b3:;
    r2 = false;
    goto b7;
b4:;
    r1 = r6;
b5:;
    r2 = r0 < r1;
b6:;
    r4 = 0x2u;
b7:;
    r7 = r4 == 0x2u;
    r8 = r2 & r7;
    r9 = dx_ballot(ids, team, r8);
    if (r7) goto b9; else goto b8;
b8:;
    r0 = 0x0u;
    goto b11;
b9:;
    r0 = r9;
b10:;
    r4 = 0x3u;
b11:;
    r10 = r4 == 0x3u;
    DX_WARP_BARRIER;
    if (r10) goto b12; else goto b13;
b12:;
    r3 = *(__private any_ulong*)(v0 + 88);
    *(__global any_uint*)(buffer4 + (r3 - (ulong)buffer4)) = (uint)(r0);
    r4 = 0xffffffffu;
b13:;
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
    __global uchar* buffer4,
    __local uint4* exchange)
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
    Team team = {votes, (__local uint*)exchange, 0};
    body(&ids, (__local uchar*)shared, statics, (__private uchar*)&block, &team, buffer0, buffer1, buffer2, buffer3, buffer4);
}
