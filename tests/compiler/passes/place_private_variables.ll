define void @lanecl.item(ptr %p, ptr %q, i32 %n) {
  %own = alloca [4 x i32], align 4
  %at = getelementptr i32, ptr %own, i32 %n
  store i32 %n, ptr %at, align 4
  ret void
}
;- alloca
;- getelementptr [4 x i8]
;+ frame Place(offset=0, stride=4)
;+ getelementptr [32 x i8]
