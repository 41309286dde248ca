target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @k(ptr addrspace(1) %data, ptr addrspace(1) %flag, ptr addrspace(1) %in) {
  %t = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr i32, ptr addrspace(1) %data, i32 %t
  %q = getelementptr i32, ptr addrspace(1) %in, i32 %t
  store i32 %t, ptr addrspace(1) %p
  %old = atomicrmw xchg ptr addrspace(1) %flag, i32 1 syncscope("agent") acq_rel
  %v = load i32, ptr addrspace(1) %q
  %w = add i32 %v, %old
  store i32 %w, ptr addrspace(1) %p
  ret void
}
