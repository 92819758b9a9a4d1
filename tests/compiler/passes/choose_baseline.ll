;facts {"few_items": True}
define void @k(ptr addrspace(1) %p, ptr addrspace(1) %q, i32 %n) {
  %x = load <512 x i32>, ptr addrspace(1) %p, align 4
  %y = mul <512 x i32> %x, %x
  store <512 x i32> %y, ptr addrspace(1) %p, align 4
  ret void
}
;- lanes: 8
;+ lanes: 1
