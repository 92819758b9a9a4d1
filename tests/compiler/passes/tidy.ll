;after parse
define void @lanecl.item(ptr %p, ptr %q, i32 %n) {
  %unused = mul i32 %n, 3
  br i1 true, label %done, label %never
never:
  store i32 %n, ptr %p, align 4
  br label %done
done:
  ret void
}
;- mul
;- store
;- br
