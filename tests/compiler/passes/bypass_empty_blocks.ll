;after parse
define void @lanecl.item(ptr %p, ptr %q, i32 %n) {
  br label %loop
loop:
  %x = load volatile i1, ptr %p, align 1
  br i1 %x, label %latch, label %done
latch:
  br label %loop
done:
  ret void
}
;- br i1 %, label %b2, label %b3
;+ br i1 %, label %b1, label %b2
