define void @k(ptr addrspace(1) %p, ptr addrspace(1) %q, i32 %n) {
  %once = alloca i32, align 4
  store volatile i32 %n, ptr %once, align 4
  %x = load volatile i32, ptr %once, align 4
  store i32 %x, ptr addrspace(1) %p, align 4
  ret void
}
;- volatile
