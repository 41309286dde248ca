static __attribute__((device, always_inline)) int opaque(int x) {
  __asm volatile("" : "+v"(x));
  return x;
}
extern "C" __attribute__((global)) void first(int *p, int n) {
  const int t = __builtin_amdgcn_workitem_id_x();
  for (int i = 0; i < n; i++) p[t + i] = opaque(p[t + 64 * i]) + opaque(i);
}
extern "C" __attribute__((global)) void second(int *p) { p[0] = opaque(p[1]) * opaque(p[2]); }
