define void @lanecl.item(ptr %p, ptr %q, i32 %n) {
  %id = call i32 @__lanecl_item_local_id_0()
  %c = icmp ult i32 %id, 16
  br i1 %c, label %busy, label %done
busy:
  %at = getelementptr i32, ptr %p, i32 %id
  store i32 %n, ptr %at, align 4
  br label %done
done:
  ret void
}
;- icmp ult
;- br i1
