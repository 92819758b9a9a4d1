define void @lanecl.item(ptr %p, ptr %q, i32 %n) {
  br label %loop
loop:
  %wide = phi i64 [ 0, %0 ], [ %next, %loop ]
  %i = trunc i64 %wide to i32
  store i32 %i, ptr %p, align 4
  %extended = sext i32 %i to i64
  %next = add i64 %extended, 64
  %more = icmp slt i32 %i, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
;- i64
;+ phi i32
