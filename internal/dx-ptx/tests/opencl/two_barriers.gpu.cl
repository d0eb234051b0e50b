#include "prelude.cl"

// The kernel.
typedef struct { ulong words[14]; } Arguments;
typedef struct { Arguments arguments; ushort4 size; uint first_block, grid_width; } Launch;
#define DX_WARPS 0
#define DX_HEADER_CLAIM 0
#define DX_HEADER_FAULT 1
#define DX_HEADER_KERNEL 2
#define DX_FAULT_RAISED 0
#define DX_FAULT_CAUSE 1
#define DX_FAULT_KERNEL 2
#define DX_FAULT_BLOCK 5
#define DX_FAULT_THREAD 8
#define DX_DEADLOCK 5
#define DX_LOOP_LIMIT 7
#include "report.cl"
#include "scheduler.cl"

typedef struct {
    uint resume, wait, mask, word, from;
    ulong r1;
    uint r0;
} State;
#include "state_machine.cl"

DX_INLINE void body(const Ids* ids, __local uchar* shared, __global uchar* statics,
    __private uchar* v0, State* restrict state, __private uchar* frame,
    __global uchar* buffer0,
    __global uchar* buffer1,
    __global uchar* buffer2,
    const __global uchar* restrict buffer3,
    __global uchar* buffer4)
{
    bool r2 = 0, r8 = 0, r9 = 0;
b0:;
    state->wait = 0x0u;
    goto b7;
b1:;
    state->r0 = ids->thread[0];
    state->r1 = *(__private any_ulong*)(v0 + 88);
    r2 = state->r0 > 0x63u;
    if (r2) goto b4; else goto b2;
b2:;
    state->wait = 0x1u;
    state->resume = 0x65u;
    return;
b3:;
    *(__global any_uint*)(buffer4 + (state->r1 - (ulong)buffer4)) = (uint)(state->r0);
    return;
b4:;
    state->wait = 0x1u;
    state->resume = 0xcau;
    return;
b5:;
    return;
b6:;
    r8 = state->resume == 0xcau;
    if (r8) goto b5; else goto b1;
b7:;
    r9 = state->resume == 0x65u;
    if (r9) goto b3; else goto b6;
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
    uchar frame[1] __attribute__((aligned(1)));
#define DX_STEP body(&ids, (__local uchar*)shared, statics, (__private uchar*)&block, &state, frame, buffer0, buffer1, buffer2, buffer3, buffer4)
#include "state_machine_loop.cl"
}
