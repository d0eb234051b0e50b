#define DX_NVIDIA
#include "prelude.cl"

// The kernel.
typedef struct { ulong words[14]; } Arguments;

DX_INLINE void body(const Ids* ids, __local uchar* shared, __global uchar* statics,
    __private uchar* v0,
    __global uchar* buffer0,
    __global uchar* buffer1,
    __global uchar* buffer2,
    const __global uchar* restrict buffer3,
    __global uchar* buffer4)
{
    bool r2 = 0;
    uint r0 = 0, r1 = 0;
    ulong r3 = 0;
b0:;
    r0 = (ids->number & 31);
    asm volatile("shfl.sync.idx.b32 %0, %1, %2, 31, %3;" : "=r"(r1) : "r"(r0), "r"(0x3u), "r"(0xffffffffu) : "memory");
    { uint a, b; asm("mov.b32 %0, %1;" : "=r"(a) : "r"(r0)); asm("mov.b32 %0, %1;" : "=r"(b) : "r"(r1)); r2 = a < b; }
    asm volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; vote.sync.ballot.b32 %0, p, %2; }" : "=r"(r0) : "r"((uint)r2), "r"(0xffffffffu) : "memory");
    asm volatile("bar.warp.sync %0;" :  : "r"(0xffffffffu) : "memory");
    r3 = *(__private any_ulong*)(v0 + 88);
    *(__global any_uint*)(buffer4 + (r3 - (ulong)buffer4)) = (uint)(r0);
    return;
}

#ifdef DX_ON_CPU
__attribute__((vec_type_hint(uint4)))
#endif
__kernel void demo__kernel(Arguments arguments,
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
    Arguments block __attribute__((aligned(16))) = arguments;
    block.words[0] += (ulong)buffer0;
    block.words[1] += (ulong)buffer1;
    block.words[4] += (ulong)buffer2;
    block.words[9] += (ulong)buffer3;
    block.words[11] += (ulong)buffer4;
    body(&ids, (__local uchar*)shared, statics, (__private uchar*)&block, buffer0, buffer1, buffer2, buffer3, buffer4);
}
