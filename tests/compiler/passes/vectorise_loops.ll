;plan tuned+single
;facts {"disjoint": True}
define void @lanecl.item(ptr %p, ptr %q, i32 %n) {
  br label %loop
loop:
  %i = phi i64 [ 0, %0 ], [ %next, %loop ]
  %sum = phi float [ 0.0, %0 ], [ %total, %loop ]
  %at = getelementptr float, ptr %q, i64 %i
  %x = load float, ptr %at, align 4
  %a = fmul float %x, %x
  %b = fadd float %a, %x
  %c = fmul float %b, %a
  %d = fadd float %c, %b
  %e = fmul float %d, %c
  %f = fadd float %e, %d
  %g = fmul float %f, %e
  %total = fadd float %sum, %g
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, 100
  br i1 %more, label %loop, label %done
done:
  store float %total, ptr %p, align 4
  ret void
}
;+ fmul <8 x float>
;+ loops: 2
