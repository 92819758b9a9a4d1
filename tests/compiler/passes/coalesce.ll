define void @lanecl.item(ptr %p, ptr %q, i32 %n) {
  %next = getelementptr i32, ptr %q, i64 1
  %a = load i32, ptr %q, align 4
  %b = load i32, ptr %next, align 4
  %sum = add i32 %a, %b
  store i32 %sum, ptr %p, align 4
  ret void
}
;- load i32
;+ load <{ i32, i32 }>, ptr %a1
;+ unpack 1
