;facts {"constants": {16: b"\x15\0\0\0"}}
define void @k(ptr addrspace(1) %p, ptr addrspace(1) %q, i32 %n) {
  %twice = mul i32 %n, 2
  store i32 %twice, ptr addrspace(1) %p, align 4
  ret void
}
;- mul i32
;+ store i32 42
