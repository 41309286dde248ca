target triple = "amdgcn-amd-amdhsa"
@s = addrspace(3) global [1024 x i32] poison
define amdgpu_kernel void @k(ptr addrspace(1) %g, i32 %n) {
entry:
  %t = call i32 @llvm.amdgcn.workitem.id.x()
  %x = xor i32 %t, 65
  %mine = getelementptr i32, ptr addrspace(1) %g, i32 %t
  %other = getelementptr i32, ptr addrspace(3) @s, i32 %x
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %j, %loop ]
  %a = phi i32 [ 0, %entry ], [ %w, %loop ]
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %v = load i32, ptr addrspace(3) %other
  %w = add i32 %v, %a
  %src = getelementptr i32, ptr addrspace(1) %mine, i32 %i
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  call void @llvm.amdgcn.global.load.lds(ptr addrspace(1) %src, ptr addrspace(3) @s, i32 4, i32 0, i32 0)
  %j = add i32 %i, 1
  %c = icmp slt i32 %j, %n
  br i1 %c, label %loop, label %done
done:
  store i32 %w, ptr addrspace(1) %mine
  ret void
}
