define void @lanecl.item(ptr %p, ptr %q, i32 %n) {
start:
  %row = call i32 @__lanecl_item_global_id_0()
  %first = mul i32 %row, %n
  br label %loop
loop:
  %column = phi i32 [ 0, %start ], [ %next, %loop ]
  %index = add i32 %first, %column
  %at = getelementptr i32, ptr %p, i32 %index
  store i32 0, ptr %at, align 4
  %next = add i32 %column, 1
  %goes_on = icmp slt i32 %next, %n
  br i1 %goes_on, label %loop, label %end
end:
  ret void
}
;+ optimised again: WALKS_ROWS
