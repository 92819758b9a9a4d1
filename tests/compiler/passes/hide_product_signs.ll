define void @lanecl.item(ptr %p, ptr %q, i32 %n) {
  %shorts = load <4 x i16>, ptr %p, align 2
  %wide = sext <4 x i16> %shorts to <4 x i64>
  %product = mul <4 x i64> %wide, splat (i64 -77)
  %high = lshr <4 x i64> %product, splat (i64 20)
  %x = trunc <4 x i64> %high to <4 x i16>
  store <4 x i16> %x, ptr %p, align 2
  ret void
}
;plan scalar
;+ llvm.arithmetic.fence
