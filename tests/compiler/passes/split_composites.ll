define void @lanecl.item(ptr %p, ptr %q, i32 %n) {
  %x = load <2 x i32>, ptr %q, align 8
  %y = add <2 x i32> %x, <i32 1, i32 2>
  store <2 x i32> %y, ptr %p, align 8
  ret void
}
;- <2 x i32>
;+ add i32 %, 1
;+ add i32 %, 2
