;isa neon
define void @lanecl.item(ptr %p, ptr %q, i32 %n) {
  %flag = load volatile i32, ptr %p, align 4
  store volatile i32 %flag, ptr %q, align 4
  ret void
}
;+ load volatile i32, ptr %, align 4 fence acquire
;+ fence release store volatile
