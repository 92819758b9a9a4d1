define void @lanecl.item(ptr %p, ptr %q, i32 %n) {
  store half 0xH3C00, ptr %p, align 2
  ret void
}
;+ define hidden float @__extendhfsf2
