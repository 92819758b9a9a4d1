define void @k(ptr addrspace(1) %p, ptr addrspace(1) %q, i32 %n) "lanecl-opt-disable" !dbg !0 {
  store i32 %n, ptr addrspace(1) %p, align 4
  ret void
}
!0 = distinct !DISubprogram(name: "k")
;+ call i64 @__lanecl_global_id_0()
;+ !DILocalVariable(name: "__global_id"
