// As people write it: no target in the metadata, no counts of spills, and the whole register file.
.text
.globl sums
.p2align 8
.type sums,@function
sums:
  s_load_dwordx4 s[4:7], s[0:1], 0
  v_lshlrev_b32 v100, 4, v0
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7
  v_accvgpr_write_b32 a\n, 0
  .endr
  s_waitcnt lgkmcnt(0)
again:
  global_load_dwordx4 v[200:203], v100, s[4:5]
  s_waitcnt vmcnt(0)
  v_mfma_f32_16x16x16_f16 a[0:3], v[200:201], v[202:203], a[0:3]
  v_mfma_f32_16x16x16_f16 a[4:7], v[202:203], v[200:201], a[4:7]
  v_add_u32 v100, 1024, v100
  s_sub_u32 s6, s6, 1
  s_cbranch_scc0 again
  v_lshlrev_b32 v200, 5, v0
  s_nop 15
  global_store_dwordx4 v200, a[0:3], s[4:5]
  global_store_dwordx4 v200, a[4:7], s[4:5] offset:16
  s_endpgm

.rodata
.p2align 6
.amdhsa_kernel sums
  .amdhsa_user_sgpr_kernarg_segment_ptr 1
  .amdhsa_next_free_vgpr 512
  .amdhsa_next_free_sgpr 16
  .amdhsa_accum_offset 256
.end_amdhsa_kernel

.amdgpu_metadata
amdhsa.version: [1, 0]
amdhsa.kernels:
  - {.name: sums, .symbol: sums.kd, .kernarg_segment_size: 16, .kernarg_segment_align: 8, .group_segment_fixed_size: 0,
     .private_segment_fixed_size: 0, .wavefront_size: 64, .sgpr_count: 16, .vgpr_count: 64,
     .max_flat_workgroup_size: 256, .reqd_workgroup_size: [256, 1, 1]}
.end_amdgpu_metadata
