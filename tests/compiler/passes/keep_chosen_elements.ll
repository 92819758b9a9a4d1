define void @lanecl.item(ptr %p, ptr %q, i32 %n) {
start:
  br label %search
search:
  %j = phi i32 [ 1, %start ], [ %next, %search ]
  %best = phi i32 [ 0, %start ], [ %chosen, %search ]
  %here = getelementptr float, ptr %p, i32 %j
  %a = load float, ptr %here, align 4
  %there = getelementptr float, ptr %p, i32 %best
  %b = load float, ptr %there, align 4
  %less = fcmp olt float %a, %b
  %chosen = select i1 %less, i32 %j, i32 %best
  %next = add i32 %j, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %search, label %end
end:
  store i32 %chosen, ptr %q, align 4
  ret void
}
;+ phi float
;+ select i1 %, float
