define void @lanecl.item(ptr %p, ptr %q, i32 %n) {
  %id = call i32 @__lanecl_item_global_id_0()
  %c = icmp slt i32 %id, %n
  br i1 %c, label %some, label %all
some:
  %square = mul nsw i32 %n, %n
  %late = icmp sgt i32 %id, 3
  %pick = select i1 %late, i32 %square, i32 %id
  br label %all
all:
  %x = phi i32 [ %pick, %some ], [ %id, %0 ]
  %at = getelementptr i32, ptr %p, i32 %id
  store i32 %x, ptr %at, align 4
  ret void
}
;- br i1
;- phi
;- mul nsw
;+ mul i32
;+ select i1 %, i1 %, i1
;+ align 4 if %
