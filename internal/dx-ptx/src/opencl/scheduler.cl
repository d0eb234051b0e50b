
// What a thread waits for. A SIMD group may also have diverged, and a thread be ready to run.
enum { DX_DONE, DX_BARRIER, DX_SYNC, DX_BALLOT, DX_SHUFFLE, DX_ACTIVE, DX_DIVERGED, DX_READY };

// Where a thread resumes to take over from its SIMD group.
#define DX_HANDOVER 1
