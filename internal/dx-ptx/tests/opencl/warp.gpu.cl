#include "prelude.cl"

// The kernel.
typedef struct { ulong words[14]; } Arguments;
#define DX_WARPS 1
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
    uint r1;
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
    bool r2 = 0;
    ulong r3 = 0;
    switch (state->resume) {
    case 101: state->r1 = state->word; goto b1;
    case 202: state->r0 = state->word; goto b2;
    case 303: goto b3;
    }
b0:;
    state->r0 = (ids->number & 31);
    state->word = state->r0; state->from = 0x3u; state->mask = 0xffffffffu; state->wait = DX_SHUFFLE; state->resume = 101; return;
b1:;
    r2 = state->r0 < state->r1;
    state->word = r2; state->mask = 0xffffffffu; state->wait = DX_BALLOT; state->resume = 202; return;
b2:;
    state->mask = 0xffffffffu; state->wait = DX_SYNC; state->resume = 303; return;
b3:;
    r3 = *(__private any_ulong*)(v0 + 88);
    *(__global any_uint*)(buffer4 + (r3 - (ulong)buffer4)) = (uint)(state->r0);
    state->wait = DX_DONE; return;
}

__kernel void demo__kernel(Arguments arguments,
    __global uchar* buffer0,
    __global uchar* buffer1,
    __global uchar* buffer2,
    const __global uchar* restrict buffer3,
    __global uchar* buffer4,
    __local Post* posts)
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
    uchar frame[1] __attribute__((aligned(1)));
#define DX_STEP body(&ids, (__local uchar*)shared, statics, (__private uchar*)&block, &state, frame, buffer0, buffer1, buffer2, buffer3, buffer4)
#include "state_machine_loop.cl"
}
