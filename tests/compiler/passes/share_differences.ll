define void @lanecl.item(ptr %p, ptr %q, i32 %n) {
  %a = load i32, ptr %p, align 4
  %b = load i32, ptr %q, align 4
  %earlier = xor i32 %b, %n
  store i32 %earlier, ptr %q, align 4
  %both = and i32 %a, %b
  %difference = xor i32 %a, %b
  %deciding = and i32 %difference, %n
  %most = or i32 %deciding, %both
  store i32 %most, ptr %p, align 4
  ret void
}
;- = or i32
