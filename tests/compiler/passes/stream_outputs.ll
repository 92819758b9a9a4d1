;plan tuned
;facts {"global_size": (16777216, 1, 1), "local_size": (64, 1, 1), "zero_offset": True}
define void @lanecl.item(ptr %p, ptr %q, i32 %n) {
  %id = call i32 @__lanecl_item_global_id_0()
  %at = getelementptr i32, ptr %p, i32 %id
  store i32 %n, ptr %at, align 4
  ret void
}
;+ store is stream
