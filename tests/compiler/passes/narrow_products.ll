define void @lanecl.item(ptr %p, ptr %q, i32 %n) {
  %wide = zext i32 %n to i64
  %product = mul nuw i64 %wide, 3528531795
  %high = lshr i64 %product, 32
  %mixed = xor i64 %high, %product
  %x = trunc i64 %mixed to i32
  store i32 %x, ptr %p, align 4
  ret void
}
;- xor i64
;+ mul i32 %a2, -766435501
;+ xor i32
