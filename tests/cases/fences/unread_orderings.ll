target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @cluster_scope(ptr addrspace(1) inreg %g, ptr addrspace(1) inreg %f, i32 inreg %n) {
entry:
  %t = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr i32, ptr addrspace(1) %g, i32 %t
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %j, %loop ]
  %r = cmpxchg ptr addrspace(1) %f, i32 0, i32 1 syncscope("cluster") release monotonic
  store i32 %i, ptr addrspace(1) %p
  %j = add i32 %i, 1
  %c = icmp slt i32 %j, %n
  br i1 %c, label %loop, label %done
done:
  ret void
}
define amdgpu_kernel void @failure_ordering(ptr addrspace(1) inreg %g, ptr addrspace(1) inreg %f, i32 inreg %n) {
entry:
  %t = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr i32, ptr addrspace(1) %g, i32 %t
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %j, %loop ]
  %r = cmpxchg ptr addrspace(1) %f, i32 0, i32 1 syncscope("agent") monotonic seq_cst
  store i32 %i, ptr addrspace(1) %p
  %j = add i32 %i, 1
  %c = icmp slt i32 %j, %n
  br i1 %c, label %loop, label %done
done:
  ret void
}
define amdgpu_kernel void @control(ptr addrspace(1) inreg %g, ptr addrspace(1) inreg %f, i32 inreg %n) {
entry:
  %t = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr i32, ptr addrspace(1) %g, i32 %t
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %j, %loop ]
  %r = cmpxchg ptr addrspace(1) %f, i32 0, i32 1 syncscope("agent") release monotonic
  store i32 %i, ptr addrspace(1) %p
  %j = add i32 %i, 1
  %c = icmp slt i32 %j, %n
  br i1 %c, label %loop, label %done
done:
  ret void
}
