define void @lanecl.item(ptr %p, ptr %q, i32 %n) {
  br label %loop
loop:
  %i = phi i32 [ 0, %0 ], [ %next, %loop ]
  %s0 = phi <2 x double> [ zeroinitializer, %0 ], [ %t0, %loop ]
  %s1 = phi <2 x double> [ zeroinitializer, %0 ], [ %t1, %loop ]
  %s2 = phi <2 x double> [ zeroinitializer, %0 ], [ %t2, %loop ]
  %s3 = phi <2 x double> [ zeroinitializer, %0 ], [ %t3, %loop ]
  %at = getelementptr <2 x double>, ptr %q, i32 %i
  %x = load <2 x double>, ptr %at, align 8
  %t0 = fadd <2 x double> %s0, %x
  %t1 = fsub <2 x double> %s1, %x
  %t2 = fmul <2 x double> %s2, %x
  %t3 = fdiv <2 x double> %s3, %x
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  call void @use(<2 x double> %t0, <2 x double> %t1, <2 x double> %t2, <2 x double> %t3)
  ret void
}
;+ loops: 2
;- loops: 1
