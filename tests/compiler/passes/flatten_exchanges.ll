define void @lanecl.item(ptr %p, ptr %q, i32 %n) {
start:
  %a = load i32, ptr %p, align 4
  %b = load i32, ptr %q, align 4
  %wrong = icmp sgt i32 %a, %b
  br i1 %wrong, label %swap, label %end
swap:
  store i32 %b, ptr %p, align 4
  store i32 %a, ptr %q, align 4
  br label %end
end:
  ret void
}
;+ br is all_or_none
;+ select i1
