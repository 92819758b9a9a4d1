@tile = internal addrspace(3) global [4 x i32] undef, align 4
define void @k(ptr addrspace(1) %p, ptr addrspace(1) %q, i32 %n) {
  store i32 %n, ptr addrspace(3) @tile, align 4
  ret void
}
;- internal addrspace(3) global
;+ @tile = external addrspace(3) global
