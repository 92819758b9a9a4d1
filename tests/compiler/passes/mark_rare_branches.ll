define void @lanecl.item(ptr %p, ptr %q, i32 %n) {
  %c = icmp eq i32 %n, 0
  br i1 %c, label %rare, label %done, !prof !0
rare:
  store i32 1, ptr %p, align 4
  br label %done
done:
  ret void
}
!0 = !{!"branch_weights", i32 1, i32 2000}
;+ xor i1 %, -1
;+ br is rare_else
