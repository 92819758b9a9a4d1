define void @lanecl.item(ptr %p, ptr %q, i32 %n) {
  %a = load <4 x i8>, ptr %p, align 4
  %b = load <4 x i8>, ptr %q, align 4
  %sum = add <4 x i8> %a, %b
  store <4 x i8> %sum, ptr %p, align 4
  ret void
}
;- add <4 x i8>
;+ elementwise
;+ store i32
