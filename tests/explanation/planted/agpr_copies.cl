// The loop scales its accumulators, which on gfx908 have to be in AGPRs for the product.
typedef __attribute__((ext_vector_type(16))) float float16v;

__attribute__((reqd_work_group_size(256, 1, 1)))
kernel void fade(global float16v *out, global const float *in, int steps) {
  const int item = __builtin_amdgcn_workitem_id_x();
  float16v sum = 0;
#pragma nounroll
  for (int step = 0; step < steps; ++step) {
    const float x = in[step * 256 + item];
    sum = __builtin_amdgcn_mfma_f32_32x32x2f32(x, x, sum * x, 0, 0, 0); // planted
  }
  out[item] = sum;
}
