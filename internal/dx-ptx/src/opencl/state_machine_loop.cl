    __local Round rounds[2];
    if (ids.number == 0) rounds[0] = rounds[1] = (Round){0, 0, 0, 0};
    barrier(CLK_LOCAL_MEM_FENCE);
    State state = {0};
    bool runs = true;
    for (uint round = 1;; round++) {
        __local Round* now = &rounds[round & 1];
        if (runs) DX_STEP;
        if (state.wait != DX_DONE) now->alive = round;
#if DX_WARPS
        uint threads = ids.block_dim[0] * ids.block_dim[1] * ids.block_dim[2];
        __local Post* posted = (__local Post*)exchange + (round & 1) * threads;
        posted[ids.number] = (Post){state.wait, state.mask, state.word};
        if (state.wait > DX_BARRIER) now->in_warp = round;
        if (state.wait == DX_ACTIVE) now->asked = round;
        if (runs) now->ran = round;
#endif
        DX_BLOCK_BARRIER;
        if (now->alive != round) break;
        runs = state.wait == DX_BARRIER;
#if DX_WARPS
        runs = runs && now->in_warp != round;
        uint first = ids.number & ~31u, lanes = min(threads - first, 32u);
        if (state.wait == DX_ACTIVE) {
            runs = now->ran != round;
            if (runs) state.word = dx_active(posted + first, lanes);
        } else if (state.wait > DX_BARRIER) {
            uint2 met = dx_meet(posted + first, lanes, state.wait, state.mask, state.from);
            runs = met.x;
            if (runs) state.word = met.y;
            if (!runs && now->ran != round && now->asked != round) {
                dx_report(&ids, &block, DX_DEADLOCK);
                state.wait = DX_DONE;
            }
        }
#endif
    }
