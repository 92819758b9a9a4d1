define void @lanecl.item(ptr %p, ptr %q, i32 %n) {
  switch i32 %n, label %done [
    i32 3, label %three
  ]
three:
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %p, ptr align 4 %q, i64 4, i1 false)
  br label %done
done:
  ret void
}
;- switch
;- memcpy
;+ icmp ne i32 %a2, 3
;+ load i32, ptr %a1
