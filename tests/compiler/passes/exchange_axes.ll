define void @lanecl.item(ptr %p, ptr %q, i32 %n) {
  %row = call i32 @__lanecl_item_global_id_0()
  %column = call i32 @__lanecl_item_global_id_1()
  %start = mul i32 %row, %n
  %index = add i32 %start, %column
  %at = getelementptr i32, ptr %p, i32 %index
  store i32 0, ptr %at, align 4
  ret void
}
;- lane axis: 0
;+ lane axis: 1
