#include "prelude.cl"

// The kernel.
typedef struct { ulong words[14]; } Arguments;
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
#include "scheduler.cl"

typedef struct {
    uint resume, wait, mask, word, from;
    uint r0;
} State;
#define DX_LANES 8
#define DX_GANGS 1
#define DX_WAITS 1
#define DX_KEPT DX_THREADS
#define DX_FRAME_BYTES 1
#define DX_FRAME_ALIGN 1
#define DX_SPILL_HEAD 4096
#define DX_BUFFER_PARAMS , __global uchar* buffer0, __global uchar* buffer1, __global uchar* buffer2, const __global uchar* restrict buffer3, __global uchar* buffer4
#define DX_BUFFERS , buffer0, buffer1, buffer2, buffer3, buffer4
#include "simd/vectors.cl"

typedef struct {
    uint r0;
    uint resume, wait;
} Gang;

DX_INLINE bool lockstep(const Ids* ids, __local uchar* shared, __global uchar* statics,
    __private uchar* v0, Gang* restrict gang, __private uchar* frame,
    __global uchar* buffer0,
    __global uchar* buffer1,
    __global uchar* buffer2,
    const __global uchar* restrict buffer3,
    __global uchar* buffer4)
{
    bool r1 = 0;
    ulong r2 = 0;
    switch (gang->resume) { case 303: goto b3; }
b0:;
    gang->r0 = ids->thread[0];
    DX_UNLESS((gang->r0 > 0x63u) == ((uint)(gang->r0 + (uint)7) > 0x63u)) { gang->resume = 101; return false; }
    r1 = gang->r0 > 0x63u;
    if (r1) goto b1; else goto b2;
b1:;
    gang->wait = DX_DONE; return true;
b2:;
    gang->wait = DX_BARRIER; gang->resume = 303; return true;
b3:;
    r2 = *(__private any_ulong*)(v0 + 88);
    DX_EACH("unroll") { *(__global any_uint*)(buffer4 + (r2 - (ulong)buffer4)) = (uint)((gang->r0 + (uint)1 * lane)); }
    gang->wait = DX_DONE; return true;
}

static __attribute__((noinline)) bool regroup(Gang* gang, const State* first) {
    for (uint lane = 0; lane < DX_LANES; lane++) {
        const State* state = first + lane;
        if (state->wait != DX_BARRIER || state->resume != first->resume) return false;
        switch (first->resume) {
        case 303: if (0 | (state->r0 != (first->r0 + (uint)1 * lane))) return false; break;
        }
    }
    gang->r0 = first->r0;
    gang->resume = first->resume;
    return true;
}

DX_INLINE void body(const Ids* ids, __local uchar* shared, __global uchar* statics,
    __private uchar* v0, State* restrict state, __private uchar* frame, const Gang* restrict gang, uint lane,
    __global uchar* buffer0,
    __global uchar* buffer1,
    __global uchar* buffer2,
    const __global uchar* restrict buffer3,
    __global uchar* buffer4)
{
    bool r1 = 0;
    ulong r2 = 0;
    if (gang) {
        state->r0 = (gang->r0 + (uint)1 * lane);
        switch (gang->resume) { default: case 101: goto b0_1; }
    }
    switch (state->resume) {
    case 303: goto b3;
    }
b0:;
    state->r0 = ids->thread[0];
b0_1:;
    r1 = state->r0 > 0x63u;
    if (r1) goto b1; else goto b2;
b1:;
    state->wait = DX_DONE; return;
b2:;
    state->wait = DX_BARRIER; state->resume = 303; return;
b3:;
    r2 = *(__private any_ulong*)(v0 + 88);
    *(__global any_uint*)(buffer4 + (r2 - (ulong)buffer4)) = (uint)(state->r0);
    state->wait = DX_DONE; return;
}
#include "work_item_loops.cl"
__kernel void demo__kernel(ulong16 words,
    __global uchar* buffer0,
    __global uchar* buffer1,
    __global uchar* buffer2,
    const __global uchar* restrict buffer3,
    __global uchar* buffer4 DX_SPILL_PARAM)
{
    Launch launch = (ShortLaunch){words}.launch;
    __global uchar* statics = 0;
    __local uint4* shared = 0;
    Ids ids = {{get_local_id(0), get_local_id(1), get_local_id(2)},
               {get_group_id(0), get_group_id(1), get_group_id(2)},
               {launch.size.x, launch.size.y, launch.size.z},
               {get_num_groups(0), get_num_groups(1), get_num_groups(2)}, 0};
    ids.number = (ids.thread[2] * ids.block_dim[1] + ids.thread[1]) * ids.block_dim[0] + ids.thread[0];
    Arguments block __attribute__((aligned(16))) = launch.arguments;
    block.words[0] += (ulong)buffer0;
    block.words[1] += (ulong)buffer1;
    block.words[4] += (ulong)buffer2;
    block.words[9] += (ulong)buffer3;
    block.words[11] += (ulong)buffer4;
    dx_block(&ids, ids.block_dim[0], ids.block_dim[1], ids.block_dim[2],
             (__local uchar*)shared, statics, &block DX_BUFFERS DX_SPILL_ARG);
}
