define void @k(ptr addrspace(1) %p, ptr addrspace(1) %q, i32 %n) {
  %x = alloca i32, align 4
    #dbg_declare(ptr %x, !1, !DIExpression(), !2)
  store i32 %n, ptr %x, align 4
  ret void
}
!0 = distinct !DISubprogram(name: "k")
!1 = !DILocalVariable(name: "x", scope: !0)
!2 = !DILocation(line: 1, scope: !0)
;- #dbg_declare
