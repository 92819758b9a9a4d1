define void @lanecl.item(ptr %p, ptr %q, i32 %n) {
  %id = call i32 @__lanecl_item_local_id_0()
  %second = getelementptr { i32, i32 }, ptr @tile, i32 %id, i32 1
  store i32 %n, ptr %second, align 4
  ret void
}
;- getelementptr [8 x i8]
;- ptr %, i64 4
;+ getelementptr [4 x i8]
;+ ptr %, i64 256
