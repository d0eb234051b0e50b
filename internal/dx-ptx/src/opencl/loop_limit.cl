    // If llvmpipe has cut any of this thread's loops short, it also ends this one after a round.
    uint rounds_run = 0;
    while (rounds_run * (ids.zero + 1) < 2) rounds_run++;
    if (rounds_run != 2) dx_report(&ids, &block, DX_LOOP_LIMIT);
