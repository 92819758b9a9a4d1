define void @lanecl.item(ptr %p, ptr %q, i32 %n) {
  %a = alloca i32, align 4
  %b = alloca i32, align 4
  store i32 1, ptr %a, align 4
  store i32 2, ptr %b, align 4
  %x = load i32, ptr %q, align 4
  %less = icmp slt i32 %x, %n
  %chosen = select i1 %less, ptr %a, ptr %b
  store i32 %x, ptr %chosen, align 4
  %y = load i32, ptr %b, align 4
  store i32 %y, ptr %p, align 4
  ret void
}
;- alloca
;+ i32 %, i32 2
