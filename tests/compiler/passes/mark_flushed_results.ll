define void @k(ptr addrspace(1) %p, ptr addrspace(1) %q, i32 %n) "lanecl-flush-denormals" {
  %x = load float, ptr addrspace(1) %p, align 4
  %y = fmul float %x, 1.0
  ret void
}
;+ %y = call float @llvm.canonicalize(
