define void @lanecl.item(ptr %p, ptr %q, i32 %n) {
  %id = call i32 @__lanecl_item_global_id_0()
  %at = getelementptr i32, ptr %p, i32 %id
  %own = load i32, ptr %at, align 4
  %shared = load i32, ptr %q, align 4
  call void @__lanecl_item_barrier()
  %sum = add i32 %own, %shared
  store i32 %sum, ptr %at, align 4
  ret void
}
;- barrier
;+ functions: 2
;+ keep
;+ restore
;+ store in private memory
;+ load in private memory
