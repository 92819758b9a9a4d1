define void @k(ptr addrspace(1) %p, ptr addrspace(1) %q, i32 %n) {
  %x = load float, ptr addrspace(1) %p, align 4
  %y = fptoui float %x to i8
  ret void
}
;- fptoui
;+ @lanecl.fence.0.float(float %x)
;+ fptosi float % to i32
