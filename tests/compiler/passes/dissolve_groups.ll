;facts {"local_size": (1, 1, 1)}
define void @lanecl.item(ptr %p, ptr %q, i32 %n) {
  %group = call i32 @__lanecl_item_group_id_0()
  store i32 %group, ptr @tile, align 4
  call void @__lanecl_item_barrier()
  ret void
}
;- barrier
;- group_id
;- input local
;+ id global_id 0
;+ alloca [128 x i32]
