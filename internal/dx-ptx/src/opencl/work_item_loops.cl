
// Work-item loops. In each round every thread runs from one barrier to its next: with its SIMD
// group, or gang, if that is converged, and otherwise alone.

// With no barriers or warp collectives, each thread or gang is done before the next starts, which
// reuses its memory.
#define DX_OWN(number) (DX_WAITS ? (number) : (number) % DX_KEPT)

typedef struct {
    State states[DX_KEPT];
    uchar frames[DX_KEPT][DX_FRAME_BYTES] __attribute__((aligned(DX_FRAME_ALIGN)));
} Threads;

// Each argument adds to the cost of a launch, so these travel as one.
typedef struct { Arguments arguments; ushort4 size; ulong statics; } Launch;
typedef union { ulong16 words; Launch launch; } ShortLaunch;

#ifdef DX_SPILL_SLOTS
// A block's state is too large for the stack, and lies in a slot of the buffer `spill`.
#define DX_SPILL_PARAM , __global uchar* spill
#define DX_SPILL_ARG , spill
typedef struct {
    Threads threads;
#if DX_GANGS
    Gang gangs[(DX_KEPT + DX_LANES - 1) / DX_LANES];
#endif
} Slot;
typedef char dx_slot_fits[sizeof(Slot) + __alignof__(Slot) <= DX_SPILL_BYTES ? 1 : -1];
#else
#define DX_SPILL_PARAM
#define DX_SPILL_ARG
#endif

DX_INLINE void dx_advance(Ids* ids, uint threads) {
    ids->number += threads;
    if ((ids->thread[0] += threads) < ids->block_dim[0]) return;
    ids->thread[0] = 0;
    if (++ids->thread[1] < ids->block_dim[1]) return;
    ids->thread[1] = 0;
    ids->thread[2]++;
}

// Runs those of the next `count` threads that wait for `wait`, and says whether any waits again.
// DX_DONE starts them all: from where `gang` left off, if there is one.
static __attribute__((noinline)) bool dx_alone(
    const Ids* first, uint count, uint wait, const Gang* restrict gang, Threads* threads,
    __local uchar* shared, __global uchar* statics, Arguments* restrict arguments DX_BUFFER_PARAMS) {
    Ids ids = *first;
    bool waits = false;
#pragma nounroll
    for (uint lane = 0; lane < count; lane++, dx_advance(&ids, 1)) {
        State passing;
        State* state = DX_WAITS ? &threads->states[ids.number] : &passing;
        if (!DX_WAITS || wait == DX_DONE) *state = (State){0};
        else if (state->wait != wait) continue;
        if (gang) state->resume = DX_HANDOVER;
        body(&ids, shared, statics, (__private uchar*)arguments, state,
             threads->frames[DX_OWN(ids.number)], gang DX_BUFFERS);
        waits |= state->wait != DX_DONE;
    }
    return waits;
}
#define DX_ALONE(ids, count, wait, gang) ({ \
    Ids copy = ids; \
    dx_alone(&copy, count, wait, gang, threads, shared, statics, arguments DX_BUFFERS); })

#if DX_GANGS && DX_WAITS
// Makes the threads from `first` on a gang again, if they all fit in.
static __attribute__((noinline)) bool regroup(Gang* gang, const State* first) {
    for (Ids ids = {0}; ids.thread[0] < DX_LANES; ids.thread[0]++) {
        rejoin(&ids, first + ids.thread[0], gang);
        if (gang->wait == DX_DIVERGED) return false;
    }
    return true;
}
#endif

#if DX_WARPS
// Completes each warp operation for which all live lanes of the mask wait, or else answers the
// lanes that ask which are active. Says whether any lane can go on.
static __attribute__((noinline)) bool dx_meet(State* warp, uint lanes) {
    uint live = 0, open = 0, active = 0, words[32];
    for (uint lane = 0; lane < lanes; lane++) {
        live |= (uint)(warp[lane].wait != DX_DONE) << lane;
        open |= (uint)(warp[lane].wait > DX_BARRIER) << lane;
        active |= (uint)(warp[lane].wait == DX_ACTIVE) << lane;
        words[lane] = warp[lane].word;
    }
    open &= ~active;
    bool any_met = false;
    while (open) {
        uint leader = __builtin_ctz(open), wait = warp[leader].wait, mask = warp[leader].mask;
        uint members = (mask & live) | 1u << leader, ballot = 0;
        bool met = true;
        for (uint rest = members; rest && met; rest &= rest - 1) {
            uint lane = __builtin_ctz(rest);
            met = warp[lane].wait == wait && warp[lane].mask == mask;
            ballot |= (uint)(words[lane] != 0) << lane;
        }
        open &= met ? ~members : open - 1;
        any_met |= met;
        for (uint rest = members; rest && met; rest &= rest - 1) {
            State* state = &warp[__builtin_ctz(rest)];
            state->word = wait == DX_SHUFFLE ? words[min(state->from & 31, lanes - 1)] : ballot;
            state->wait = DX_READY;
        }
    }
    for (uint rest = active; rest && !any_met; rest &= rest - 1) {
        State* state = &warp[__builtin_ctz(rest)];
        state->word = active;
        state->wait = DX_READY;
    }
    return any_met || active;
}
#endif

// Kept out of the kernel function, on which PoCL spends its own slow passes.
static __attribute__((noinline)) void dx_block(
    const Ids* launch, uint width, uint height, uint depth,
    __local uchar* shared, __global uchar* statics, Arguments* restrict arguments DX_BUFFER_PARAMS
    DX_SPILL_PARAM) {
    const Ids start = {{0, 0, 0}, {launch->block[0], launch->block[1], launch->block[2]},
        {width, height, depth}, {launch->grid_dim[0], launch->grid_dim[1], launch->grid_dim[2]}, 0, launch->zero};
    const uint count = width * height * depth;
#ifdef DX_SPILL_SLOTS
    // The blocks that hold the slots are running, so one comes free.
    uint* const is_taken = (uint*)(ulong)spill;
    uint own = 0;
    while (__sync_lock_test_and_set(&is_taken[own], 1)) own = (own + 1) % DX_SPILL_SLOTS;
    const ulong address = (ulong)spill + DX_SPILL_HEAD + own * DX_SPILL_BYTES;
    Slot* const slot = (Slot*)(address + -address % __alignof__(Slot));
    Threads* const threads = &slot->threads;
#if DX_GANGS
    Gang* const gangs = slot->gangs;
#endif
#else
    Threads threads[1];
#if DX_GANGS
    Gang gangs[(DX_KEPT + DX_LANES - 1) / DX_LANES];
#endif
#endif
    bool first = true, waits;
    do {
        waits = false;
        if (!DX_GANGS || width % DX_LANES != 0) {
            waits = DX_ALONE(start, count, first ? DX_DONE : DX_BARRIER, 0);
        }
#if DX_GANGS
        else _Pragma("nounroll") for (Ids ids = start; ids.number < count; dx_advance(&ids, DX_LANES)) {
            Gang* gang = &gangs[DX_OWN(ids.number) / DX_LANES];
            if (!DX_WAITS || first) gang->resume = 0;
#if DX_WAITS
            else if (gang->wait == DX_DONE) continue;
            else if (gang->wait == DX_DIVERGED && !regroup(gang, &threads->states[ids.number])) {
                waits |= DX_ALONE(ids, DX_LANES, DX_BARRIER, 0);
                continue;
            }
#endif
            lockstep(&ids, shared, statics, (__private uchar*)arguments, gang,
                     threads->frames[DX_OWN(ids.number)] DX_BUFFERS);
            if (gang->wait != DX_DIVERGED) {
                waits |= gang->wait != DX_DONE;
                for (uint lane = 0; DX_WARPS && lane < DX_LANES; lane++) {
                    threads->states[ids.number + lane].wait = gang->wait;
                }
            } else {
                waits |= DX_ALONE(ids, DX_LANES, DX_DONE, gang);
            }
        }
#endif
#if DX_WARPS
        for (uint number = 0; waits && number < count; number += 32) {
            State* warp = &threads->states[number];
            uint lanes = min(count - number, 32u);
            Ids ids = start;
            ids.number = number;
            ids.thread[0] = number % width;
            ids.thread[1] = number / width % height;
            ids.thread[2] = number / width / height;
            while (dx_meet(warp, lanes)) DX_ALONE(ids, lanes, DX_READY, 0);
            for (uint lane = 0; lane < lanes; lane++, dx_advance(&ids, 1)) {
                if (warp[lane].wait <= DX_BARRIER) continue;
                dx_report(&ids, arguments, DX_DEADLOCK);
                warp[lane].wait = DX_DONE;
            }
        }
#endif
        first = false;
    } while (DX_WAITS && waits);
#ifdef DX_SPILL_SLOTS
    __sync_lock_release(&is_taken[own]);
#endif
}

