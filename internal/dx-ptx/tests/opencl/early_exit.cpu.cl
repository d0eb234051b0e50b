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
#define DX_LOOP_LIMIT 7
#include "report.cl"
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
#include "vectors.cl"

typedef struct {
    uint r12;
    uint resume, wait;
} Gang;

DX_INLINE void lockstep(const Ids* ids, __local uchar* shared, __global uchar* statics,
    __private uchar* v0, Gang* restrict gang, __private uchar* frame,
    __global uchar* buffer0,
    __global uchar* buffer1,
    __global uchar* buffer2,
    const __global uchar* restrict buffer3,
    __global uchar* buffer4)
{
    bool r11 = 0, r14 = 0, r15 = 0, r16 = 0, r17 = 0, r18 = 0;
    uint r13 = 0, r20 = 0, r21 = 0, r22 = 0, r23 = 0, r24 = 0, r25 = 0, r26 = 0, r27 = 0;
    ulong r19 = 0;
b9:;
    gang->wait = 0x0u;
    goto b8;
b6:;
    r19 = *(__private any_ulong*)(v0 + 88);
    r20 = gang->r12 + 0x0u;
    *(__global any_uint*)(buffer4 + (r19 - (ulong)buffer4)) = (uint)(r20);
    r21 = gang->r12 + 0x1u;
    *(__global any_uint*)(buffer4 + (r19 - (ulong)buffer4)) = (uint)(r21);
    r22 = gang->r12 + 0x2u;
    *(__global any_uint*)(buffer4 + (r19 - (ulong)buffer4)) = (uint)(r22);
    r23 = gang->r12 + 0x3u;
    *(__global any_uint*)(buffer4 + (r19 - (ulong)buffer4)) = (uint)(r23);
    r24 = gang->r12 + 0x4u;
    *(__global any_uint*)(buffer4 + (r19 - (ulong)buffer4)) = (uint)(r24);
    r25 = gang->r12 + 0x5u;
    *(__global any_uint*)(buffer4 + (r19 - (ulong)buffer4)) = (uint)(r25);
    r26 = gang->r12 + 0x6u;
    *(__global any_uint*)(buffer4 + (r19 - (ulong)buffer4)) = (uint)(r26);
    r27 = gang->r12 + 0x7u;
    *(__global any_uint*)(buffer4 + (r19 - (ulong)buffer4)) = (uint)(r27);
    return;
b7:;
    gang->r12 = ids->thread[0];
    r13 = gang->r12 + 0x7u;
    r14 = gang->r12 > 0x63u;
    r15 = r13 > 0x63u;
    r16 = r14 ^ r15;
    r17 = !r16;
    if (DX_UNLIKELY(!r17)) goto b10; else goto b11;
b8:;
    r11 = gang->resume == 0x65u;
    if (r11) goto b6; else goto b7;
b10:;
    ;
    gang->resume = 0x65u;
    gang->wait = 0x6u;
    return;
b11:;
    r18 = gang->r12 > 0x63u;
    if (r18) goto b12; else goto b13;
b12:;
    return;
b13:;
    gang->wait = 0x1u;
    gang->resume = 0x65u;
    return;
}

DX_INLINE void rejoin(const Ids* ids, const State* state, Gang* restrict gang)
{
    bool r30 = 0, r31 = 0, r35 = 0, r36 = 0, r37 = 0, r38 = 0;
    uint r28 = 0, r29 = 0, r32 = 0, r33 = 0, r34 = 0;
b15:;
    r28 = ids->thread[0];
    r29 = r28 & 0x7u;
    r30 = r29 == 0x0u;
    if (r30) goto b17; else goto b16;
b14:;
    gang->wait = 0x6u;
    return;
b16:;
    r37 = state->wait == 0x1u;
    if (r37) goto b20; else goto b14;
b17:;
    gang->r12 = state->r0;
    gang->resume = state->resume;
    gang->wait = state->wait;
    goto b16;
b18:;
    return;
b19:;
    r31 = gang->resume == state->resume;
    r32 = (uint)r29;
    r33 = r32 * 0x1u;
    r34 = gang->r12 + r33;
    r35 = state->r0 == r34;
    r36 = r31 & r35;
    if (r36) goto b18; else goto b14;
b20:;
    r38 = state->resume == 0x65u;
    if (r38) goto b19; else goto b14;
}

DX_INLINE void body(const Ids* ids, __local uchar* shared, __global uchar* statics,
    __private uchar* v0, State* restrict state, __private uchar* frame, const Gang* restrict gang,
    __global uchar* buffer0,
    __global uchar* buffer1,
    __global uchar* buffer2,
    const __global uchar* restrict buffer3,
    __global uchar* buffer4)
{
    bool r1 = 0, r8 = 0, r44 = 0;
    uint r39 = 0, r40 = 0, r41 = 0, r42 = 0, r43 = 0;
    ulong r2 = 0;
b24:;
    state->wait = 0x0u;
    goto b23;
b1:;
    state->r0 = ids->thread[0];
    goto b21;
b2:;
    return;
b3:;
    state->wait = 0x1u;
    state->resume = 0x65u;
    return;
b4:;
    r2 = *(__private any_ulong*)(v0 + 88);
    *(__global any_uint*)(buffer4 + (r2 - (ulong)buffer4)) = (uint)(state->r0);
    return;
b5:;
    r8 = state->resume == 0x65u;
    if (r8) goto b4; else goto b1;
b21:;
    r1 = state->r0 > 0x63u;
    if (r1) goto b2; else goto b3;
b22:;
    r39 = ids->thread[0];
    r40 = r39 & 0x7u;
    r41 = (uint)r40;
    r42 = r41 * 0x1u;
    r43 = gang->r12 + r42;
    state->r0 = r43;
    goto b21;
b23:;
    r44 = state->resume == 0x1u;
    if (r44) goto b22; else goto b5;
}
#include "work_item_loops.cl"
#ifdef DX_ON_CPU
__attribute__((vec_type_hint(uint4)))
#endif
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
    ids.zero = launch.size.w;
    Arguments block __attribute__((aligned(16))) = launch.arguments;
    block.words[0] += (ulong)buffer0;
    block.words[1] += (ulong)buffer1;
    block.words[4] += (ulong)buffer2;
    block.words[9] += (ulong)buffer3;
    block.words[11] += (ulong)buffer4;
    dx_block(&ids, ids.block_dim[0], ids.block_dim[1], ids.block_dim[2],
             (__local uchar*)shared, statics, &block DX_BUFFERS DX_SPILL_ARG);
}
