;plan tuned
;facts {"global_size": (4096, 1, 1), "local_size": (64, 1, 1), "zero_offset": True}
define void @lanecl.item(ptr %p, ptr %q, i32 %n) {
  %id = call i32 @__lanecl_item_global_id_0()
  br label %loop
loop:
  %i = phi i32 [ 0, %0 ], [ %next, %loop ]
  %index = add i32 %i, %id
  %at = getelementptr i32, ptr %p, i32 %index
  store i32 %n, ptr %at, align 4
  %next = add i32 %i, 1024
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
;+ getelementptr i8, ptr %, i64 24576
;+ prefetch ptr
