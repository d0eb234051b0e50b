// What a thread waits for.
enum { DX_DONE, DX_BARRIER, DX_SYNC, DX_BALLOT, DX_SHUFFLE, DX_ACTIVE };

static __attribute__((noinline)) void dx_report_deadlock(
    const Ids* ids, __global uint* claim, __global uint* fault, uint number) {
    if (atomic_xchg(claim, 1u) != 0) return;
    for (uint axis = 0; axis < 3; axis++) {
        fault[DX_FAULT_BLOCK + axis] = ids->block[axis];
        fault[DX_FAULT_THREAD + axis] = ids->thread[axis];
    }
    fault[DX_FAULT_CAUSE] = DX_DEADLOCK;
    fault[DX_FAULT_KERNEL] = number;
    fault[DX_FAULT_RAISED] = 1;
}
