define void @lanecl.item(ptr %p, ptr %q, i32 %n) "lanecl-flush-denormals" {
  %x = load float, ptr %p, align 4
  %y = fmul float %x, %x
  %z = call float @llvm.canonicalize.f32(float %y)
  store float %z, ptr %p, align 4
  ret void
}
;- canonicalize
