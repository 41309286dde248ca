// LLVM hoists an LDS address for each sum out of the loop, and spills under the author's request for waves.
#define FOR(i, count) _Pragma("unroll") for (int i = 0; i < (count); ++i)

__attribute__((reqd_work_group_size(256, 1, 1), amdgpu_waves_per_eu(8)))
kernel void swizzled(global float *out, int trips) {
  const int thread = __builtin_amdgcn_workitem_id_x();
  local float tile[1024];
  float sums[40] = {};
#pragma nounroll
  for (int trip = 0; trip < trips; ++trip) {
    tile[thread] = out[trip];
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
    FOR(i, 40) sums[i] += ((volatile local float *)tile)[((thread + 3 * i) ^ (7 * i + 1)) & 1023];
  }
  FOR(i, 40) out[thread + 256 * i] = sums[i];
}
