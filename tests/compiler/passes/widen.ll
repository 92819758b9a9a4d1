define void @lanecl.item(ptr %p, ptr %q, i32 %n) {
  %id = call i32 @__lanecl_item_global_id_0()
  %at = getelementptr i32, ptr %p, i32 %id
  %x = load i32, ptr %at, align 4
  %y = mul i32 %x, %n
  store i32 %y, ptr %at, align 4
  ret void
}
;- id global_id
;+ @llvm.masked.load
;+ mul <8 x i32>
