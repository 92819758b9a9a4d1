define void @k(ptr addrspace(1) %p, ptr addrspace(1) %q, i32 %n) {
  %x = call float @llvm.fmuladd.f32(float 1.0, float 2.0, float 3.0)
  ret void
}
declare float @llvm.fmuladd.f32(float, float, float)
;- @llvm.fmuladd
;+ call float @llvm.fma(
