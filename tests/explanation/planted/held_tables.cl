// Both passes read one table, and LLVM keeps it in registers from the first to the second.
#define SYNC() __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "workgroup"), __builtin_amdgcn_s_barrier()

kernel __attribute__((reqd_work_group_size(256, 1, 1)))
void twice(global float *restrict data, global const float4 *restrict table) {
  local float tile[256];
  const unsigned item = __builtin_amdgcn_workitem_id_x();
  float x = data[item];
  float4 rows[16];
#pragma unroll
  for (int row = 0; row < 16; ++row)
    rows[row] = ((volatile global const float4 *)table)[row * 256 + item]; // planted
#pragma unroll
  for (int pass = 0; pass < 2; ++pass) {
#pragma unroll
    for (int row = 0; row < 16; ++row)
      x = ((rows[row].x * x + rows[row].y) * x + rows[row].z) * x + rows[row].w;
    tile[item] = x;
    SYNC();
    x = tile[item ^ 1];
  }
  data[item] = x;
}
