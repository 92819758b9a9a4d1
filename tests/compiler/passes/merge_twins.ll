define void @lanecl.item(ptr %p, ptr %q, i32 %n) {
start:
  %a = add i32 %n, 2
  %b = add i32 %n, 2
  %small = icmp slt i32 %n, 9
  br i1 %small, label %write, label %end
write:
  store i32 %n, ptr %q, align 4
  br label %end
end:
  %c = phi i32 [ %a, %start ], [ %b, %write ]
  store i32 %c, ptr %p, align 4
  ret void
}
;- phi
