
// The barrier state machine. In each round the threads that may run do so until they wait or end,
// all publish what they wait for, and after the barrier each works out whether it may run in the
// next round. What they publish is double-buffered, so one barrier a round is enough.

// The last round in which some thread was alive, waited in a warp, ran, or asked for active lanes.
typedef struct { uint alive, in_warp, ran, asked; } Round;

typedef struct { uint wait, mask, word; } Post;

// Whether every live lane of the mask has published the same warp operation, and then its result.
DX_INLINE uint2 dx_meet(__local const Post* warp, uint lanes, uint wait, uint mask, uint from) {
    uint ballot = 0;
    for (uint lane = 0; lane < lanes; lane++) {
        if (!(mask >> lane & 1) || warp[lane].wait == DX_DONE) continue;
        if (warp[lane].wait != wait || warp[lane].mask != mask) return (uint2)(0u, 0u);
        ballot |= (uint)(warp[lane].word != 0) << lane;
    }
    return (uint2)(1u, wait == DX_SHUFFLE ? warp[min(from & 31, lanes - 1)].word : ballot);
}

DX_INLINE uint dx_active(__local const Post* warp, uint lanes) {
    uint active = 0;
    for (uint lane = 0; lane < lanes; lane++) active |= (uint)(warp[lane].wait == DX_ACTIVE) << lane;
    return active;
}
