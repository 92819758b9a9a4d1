;plan tuned
;facts {"global_size": (4096, 1, 1), "local_size": (64, 1, 1), "zero_offset": True}
define void @k(ptr addrspace(1) %p, ptr addrspace(1) %q, i32 %n) {
  %size = call i64 @__lanecl_local_size_0()
  ret void
}
declare i64 @__lanecl_local_size_0()
;- declare i64 @__lanecl_local_size_0
;+ ret i64 64
