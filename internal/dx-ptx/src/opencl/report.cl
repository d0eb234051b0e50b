
// Fills the fault record with a `Cause` that no line of the kernel is to blame for.
DX_INLINE void dx_report(const Ids* ids, const Arguments* arguments, uint cause) {
    __global uint* fault = (__global uint*)arguments->words[DX_HEADER_FAULT];
    if (atomic_xchg((__global uint*)arguments->words[DX_HEADER_CLAIM], 1u) != 0) return;
    vstore3((uint3)(ids->block[0], ids->block[1], ids->block[2]), 0, fault + DX_FAULT_BLOCK);
    vstore3((uint3)(ids->thread[0], ids->thread[1], ids->thread[2]), 0, fault + DX_FAULT_THREAD);
    fault[DX_FAULT_CAUSE] = cause;
    fault[DX_FAULT_KERNEL] = arguments->words[DX_HEADER_KERNEL];
    fault[DX_FAULT_RAISED] = 1;
}
