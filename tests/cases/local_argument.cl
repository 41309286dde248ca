#define SYNC() __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup"), __builtin_amdgcn_s_barrier(), __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup")
kernel void fold(global float *out, global const float *in, local float *scratch, int rows) {
  const unsigned t = __builtin_amdgcn_workitem_id_x(), size = __builtin_amdgcn_workgroup_size_x();
  float sum = 0;
  for (int row = 0; row < rows; row++) {
    scratch[t] = in[row * size + t];
    SYNC();
#pragma unroll
    for (int tap = 0; tap < 16; tap++) sum = sum * 0.5f + scratch[(t + 7 * tap) % 256];
    SYNC();
  }
  out[t] = sum;
}
