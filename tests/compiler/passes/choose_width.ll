define void @lanecl.item(ptr %p, ptr %q, i32 %n) {
  %id = call i32 @__lanecl_item_global_id_0()
  %at = getelementptr <4 x i32>, ptr %p, i32 %id
  store <4 x i32> zeroinitializer, ptr %at, align 4
  ret void
}
;- lanes: 8
;+ lanes: 1
