
// Votes and warp collectives in a kernel whose work-items all run each of them. What passes through
// local memory is double-buffered by the round's parity, so one barrier a round is enough.
typedef struct { __local uint* votes; __local uint* words; uint round; } Team;

// The slots need no first value. One that equals the round by chance adds an idle pass of a loop,
// or sends the whole block into a loop's checked copy.
DX_INLINE bool dx_any_in_block(Team* team, bool holds) {
    __local uint* slot = team->votes + (++team->round & 1);
    if (holds) *slot = team->round;
    DX_BLOCK_BARRIER;
    return holds || *slot == team->round;
}

#ifdef DX_SUB_GROUPS
// A sub-group has one, two or four warps.
#define dx_any_in_team(team, holds) sub_group_any(holds)
#define DX_WARP_BARRIER sub_group_barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)

DX_INLINE uint dx_shuffle(const Ids* ids, Team* team, uint word, uint from) {
    uint source = (get_sub_group_local_id() & ~31u) | (from & 31);
#if defined(DX_KHRONOS_SUB_GROUPS)
    return sub_group_shuffle(word, source);
#elif defined(DX_INTEL_SUB_GROUPS)
    return intel_sub_group_shuffle(word, source);
#else
    return __builtin_amdgcn_ds_bpermute(4 * source, word);
#endif
}

DX_INLINE uint dx_ballot(const Ids* ids, Team* team, bool holds) {
    uint lane = get_sub_group_local_id();
#if defined(DX_KHRONOS_SUB_GROUPS)
    uint4 all = sub_group_ballot(holds);
    return lane < 64 ? (lane < 32 ? all.x : all.y) : (lane < 96 ? all.z : all.w);
#elif defined(DX_INTEL_SUB_GROUPS)
    return sub_group_reduce_add((uint)holds << lane);
#else
    // 33 is LLVM's number for "not equal".
    return __builtin_amdgcn_uicmp(holds, 0, 33) >> (lane & 32);
#endif
}
#else
#define dx_any_in_team dx_any_in_block
#define DX_WARP_BARRIER DX_BLOCK_BARRIER

DX_INLINE uint dx_threads(const Ids* ids) {
    return ids->block_dim[0] * ids->block_dim[1] * ids->block_dim[2];
}

// The next round's buffer, which has a word for each lane of each warp.
DX_INLINE __local uint* dx_next_words(const Ids* ids, Team* team) {
    return team->words + (++team->round & 1) * ((dx_threads(ids) + 31) & ~31u);
}

DX_INLINE uint dx_shuffle(const Ids* ids, Team* team, uint word, uint from) {
    __local uint* words = dx_next_words(ids, team);
    words[ids->number] = word;
    barrier(CLK_LOCAL_MEM_FENCE);
    return words[(ids->number & ~31u) | (from & 31)];
}

DX_INLINE uint dx_ballot(const Ids* ids, Team* team, bool holds) {
    __local uchar* bytes = (__local uchar*)dx_next_words(ids, team);
    bytes[ids->number] = holds;
    barrier(CLK_LOCAL_MEM_FENCE);
    uint first = ids->number & ~31u;
    __local const any_uint4* warp = (__local const any_uint4*)(bytes + first);
    // The product gathers the low bit of each byte in the top four bits.
    uint4 low = (warp[0] & 0x01010101u) * 0x10204080u >> 28;
    uint4 high = (warp[1] & 0x01010101u) * 0x10204080u >> 28;
    uint4 parts = (low | high << 16) << (uint4)(0, 4, 8, 12);
    return (parts.x | parts.y | parts.z | parts.w) & ~dx_shl32(~0u, dx_threads(ids) - first);
}
#endif
