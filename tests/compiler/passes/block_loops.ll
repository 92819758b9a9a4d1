;plan tuned
;facts {"global_size": (64, 64, 1), "local_size": (16, 8, 1), "zero_offset": True}
define void @lanecl.item(ptr %p, ptr %q, i32 %n) {
  %x = call i32 @__lanecl_item_local_id_0()
  br label %outer
outer:
  %k = phi i32 [ 0, %0 ], [ %next_k, %latch ]
  %before = phi i32 [ 0, %0 ], [ %added, %latch ]
  br label %inner
inner:
  %j = phi i32 [ 0, %outer ], [ %next_j, %inner ]
  %sum = phi i32 [ %before, %outer ], [ %added, %inner ]
  %row = add nsw i32 %k, %j
  %start = shl nsw i32 %row, 10
  %index = add nsw i32 %start, %x
  %at = getelementptr i32, ptr %p, i32 %index
  %term = load i32, ptr %at, align 4
  %added = add i32 %sum, %term
  %next_j = add nsw i32 %j, 1
  %more_j = icmp slt i32 %next_j, 32
  br i1 %more_j, label %inner, label %latch
latch:
  %next_k = add nsw i32 %k, 32
  %more_k = icmp slt i32 %next_k, %n
  br i1 %more_k, label %outer, label %done
done:
  store i32 %added, ptr %q, align 4
  ret void
}
;+ barrier
