define void @lanecl.item(ptr %p, ptr %q, i32 %n) {
  br label %loop
loop:
  %old = atomicrmw xchg ptr %p, i32 1 seq_cst, align 4
  %taken = icmp ne i32 %old, 0
  br i1 %taken, label %loop, label %done
done:
  ret void
}
;+ barrier Pause.YIELD
