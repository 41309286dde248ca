// Each row has a stride of its own, so LLVM keeps a 64-bit pointer and a 64-bit stride for each.
#define ROWS 20

__attribute__((reqd_work_group_size(256, 1, 1)))
kernel void walk(global const float *restrict data, global const long *restrict strides, global float *restrict sums,
                 long length) {
  const int item = __builtin_amdgcn_workitem_id_x();
  float sum = 0;
#pragma nounroll
  for (long step = 0; step < length; ++step) {
#pragma unroll
    for (int row = 0; row < ROWS; ++row)
      sum += data[step * strides[row * 256 + item] + row]; // planted
  }
  sums[item] = sum;
}
