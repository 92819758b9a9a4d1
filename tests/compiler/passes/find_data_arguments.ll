define void @lanecl.item(ptr %p, ptr %q, i32 %n) {
  %id = call i32 @__lanecl_item_global_id_0()
  %mixed = xor i32 %id, %n
  %at = getelementptr i32, ptr %p, i32 %id
  store i32 %mixed, ptr %at, align 4
  ret void
}
;+ data argument at 16
