;plan tuned
;facts {"global_size": (4100, 1, 1), "local_size": (64, 1, 1), "zero_offset": True}
define void @lanecl.item(ptr %p, ptr %q, i32 %n) {
  %id = call i32 @__lanecl_item_global_id_0()
  %c = icmp slt i32 %id, %n
  br i1 %c, label %inside, label %done
inside:
  %at = getelementptr i32, ptr %p, i32 %id
  store i32 %n, ptr %at, align 4
  br label %done
done:
  ret void
}
;+ functions: 2
;+ id exists 0
