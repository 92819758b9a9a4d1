define void @lanecl.item(ptr %p, ptr %q, i32 %n) {
  store <8 x i32> zeroinitializer, ptr %p, align 32
  ret void
}
;- align 32
;+ align 8
;+ functions: 1
