declare i32 @__lanecl_item_global_id_0()
define void @lanecl.item(ptr %p, ptr %q, i32 %n) {
  %id = call i32 @__lanecl_item_global_id_0()
  %partner = xor i32 %id, %n
  %address = getelementptr i32, ptr %p, i32 %partner
  store i32 %id, ptr %address, align 4
  ret void
}
;plan tuned
;facts {"local_size": (64, 1, 1), "global_size": (4096, 1, 1), "zero_offset": True}
;+ expect
;+ xor i32 %, 16
