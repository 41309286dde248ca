// Small kernels of several kinds for benchmarks/releases.py, which picks one with -DKERNEL=N.
#define SYNC() \
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup"), __builtin_amdgcn_s_barrier(), \
      __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup")
#define LANE __builtin_amdgcn_workitem_id_x()
#define GROUP __attribute__((reqd_work_group_size(64, 1, 1)))
#define UNROLLED _Pragma("unroll")

#if KERNEL == 0
GROUP kernel void filter(global float *out, global const float *in, int rows) {
  local float line[128];
  float sum = 0;
  for (int row = 0; row < rows; row++) {
    line[LANE] = in[row * 128 + LANE], line[LANE + 64] = in[row * 128 + LANE + 64];
    SYNC();
    UNROLLED for (int tap = 0; tap < 24; tap++) sum = sum * 0.5f + line[(LANE + 5 * tap) % 128];
    SYNC();
  }
  out[LANE] = sum;
}
#elif KERNEL == 1
GROUP kernel void outer_product(global float *restrict out, global const float *a, global const float *b, int depth) {
  float sums[6][6] = {};
  for (int step = 0; step < depth; step++)
    UNROLLED for (int i = 0; i < 6; i++)
      UNROLLED for (int j = 0; j < 6; j++) sums[i][j] += a[(step * 6 + i) * 64 + LANE] * b[(step * 6 + j) * 64 + LANE];
  UNROLLED for (int i = 0; i < 36; i++) out[i * 64 + LANE] = sums[i / 6][i % 6];
}
#elif KERNEL == 2
// Its addresses are computed before the loop, and do not fit in the registers.
GROUP __attribute__((amdgpu_num_vgpr(24))) kernel void gather(global uint *out, global const uint *in, int rounds) {
  uint state = LANE;
  for (int round = 0; round < rounds; round++)
    UNROLLED for (uint i = 0; i < 40; i++) state = state * 33 + in[(LANE * (2 * i + 3) ^ i) % 1024 + round];
  out[LANE] = state;
}
#elif KERNEL == 3
__attribute__((noinline)) static uint mixed(uint x) { return (x ^ x >> 15) * 0x2c1b3c6d; }

GROUP kernel void calls(global uint *out, global const uint4 *in, int rounds) {
  uint4 total = 0;
  for (int round = 0; round < rounds; round++) {
    UNROLLED for (int i = 0; i < 8; i++) total = total.yzwx * 3 + in[(round * 8 + i) * 64 + LANE];
    total.x = mixed(total.x);
  }
  out[LANE] = total.x + total.y + total.z + total.w;
}
#else
GROUP kernel void branches(global int *out, global const int *in, int rounds) {
  int low = 0, high = 0;
  for (int round = 0; round < rounds; round++) {
    if (in[round * 64 + LANE] & 1)
      UNROLLED for (int i = 1; i < 12; i++) low = low * 5 + in[(round + i) * 64 + LANE];
    else
      UNROLLED for (int i = 1; i < 12; i++) high = (high ^ in[(round + 2 * i) * 32 + LANE]) * 7;
  }
  out[LANE] = low - high;
}
#endif
