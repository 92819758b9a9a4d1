define void @lanecl.item(ptr %p, ptr %q, i32 %n) {
  %id = call i32 @__lanecl_item_global_id_0()
  %at = getelementptr i32, ptr %p, i32 %id
  store i32 %n, ptr %at, align 4
  ret void
}
;+ merges_groups
