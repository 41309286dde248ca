target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @k(ptr %p, ptr addrspace(1) %out) {
  %v = load volatile i32, ptr %p
  %w = add i32 %v, 1
  store i32 %w, ptr addrspace(1) %out
  ret void
}
