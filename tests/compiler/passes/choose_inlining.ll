define void @k(ptr addrspace(1) %p, ptr addrspace(1) %q, i32 %n) {
  call void @helper()
  ret void
}
define internal void @helper() inlinehint {
  ret void
}
;- inlinehint
;+ @helper() alwaysinline
