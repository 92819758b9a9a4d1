define void @lanecl.item(ptr %p, ptr %q, i32 %n) {
  %id = call i32 @__lanecl_item_global_id_0()
  %at = getelementptr inbounds { i32, i32 }, ptr %p, i32 %id, i32 1
  store i32 %n, ptr %at, align 4
  ret void
}
;- @__lanecl_item_global_id_0
;- inbounds
;+ id global_id 0
;+ getelementptr [8 x i8]
;+ getelementptr i8, ptr %, i64 4
