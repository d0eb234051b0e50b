
// The barrier state machine. In each round the threads that may run do so until they wait or end,
// all publish what they wait for, and after the barrier each works out whether it may run in the
// next round. What they publish is double-buffered, so one barrier a round is enough.

// The last round in which some thread was alive, waited in a warp, ran, or asked for active lanes.
typedef struct { uint alive, in_warp, ran, asked; } Round;

typedef struct { uint wait, mask, word; } Post;

// Completes a thread's warp operation if every live lane of its mask has published the same one.
static __attribute__((noinline)) bool dx_meet(
    __local const Post* warp, uint lanes, uint wait, uint mask, uint from, uint* word) {
    uint ballot = 0;
    for (uint lane = 0; lane < lanes; lane++) {
        if (!(mask >> lane & 1) || warp[lane].wait == DX_DONE) continue;
        if (warp[lane].wait != wait || warp[lane].mask != mask) return false;
        ballot |= (uint)(warp[lane].word != 0) << lane;
    }
    *word = wait == DX_SHUFFLE ? warp[min(from & 31, lanes - 1)].word : ballot;
    return true;
}

static __attribute__((noinline)) uint dx_active(__local const Post* warp, uint lanes) {
    uint active = 0;
    for (uint lane = 0; lane < lanes; lane++) active |= (uint)(warp[lane].wait == DX_ACTIVE) << lane;
    return active;
}
