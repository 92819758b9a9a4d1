; What LLVM's code calls where the processor cannot convert to or from half.

define hidden float @__extendhfsf2(half %value) nounwind {
  %narrow = bitcast half %value to i16
  %bits = sext i16 %narrow to i32
  %sign = and i32 %bits, u0x80000000
  %magnitude = and i32 %bits, u0x7FFF
  %shifted = shl i32 %magnitude, 13
  %normal.bits = add i32 %shifted, u0x38000000 ; moves the exponent's bias
  %units = sitofp i32 %magnitude to float ; no float is denormal here, as those may be flushed
  %small = fmul float %units, 0x3E70000000000000 ; 2^-24
  %small.bits = bitcast float %small to i32
  %is.small = icmp ult i32 %magnitude, u0x400
  %finite.bits = select i1 %is.small, i32 %small.bits, i32 %normal.bits
  %special.bits = or i32 %shifted, u0x7F800000
  %is.special = icmp uge i32 %magnitude, u0x7C00
  %unsigned = select i1 %is.special, i32 %special.bits, i32 %finite.bits
  %signed = or i32 %unsigned, %sign
  %result = bitcast i32 %signed to float
  ret float %result
}

define hidden half @__truncsfhf2(float %value) nounwind {
  %wide = fpext float %value to double
  %result = call half @__truncdfhf2(double %wide)
  ret half %result
}

; Adding a power of two 42 places above the value rounds it to half's precision, and leaves the
; count of half's units in the low bits.
define hidden half @__truncdfhf2(double %value) nounwind {
  %bits = bitcast double %value to i64
  %top = lshr i64 %bits, 48
  %sign = and i64 %top, u0x8000
  %magnitude = call double @llvm.fabs.f64(double %value)
  %bounded = call double @llvm.minnum.f64(double %magnitude, double 65536.0)
  %bounded.bits = bitcast double %bounded to i64
  %own.exponent = lshr i64 %bounded.bits, 52
  %exponent = call i64 @llvm.umax.i64(i64 %own.exponent, i64 1009)
  %raised = add i64 %exponent, 42
  %power.bits = shl i64 %raised, 52
  %power = bitcast i64 %power.bits to double
  %sum = fadd double %bounded, %power
  %sum.bits = bitcast double %sum to i64
  %units = sub i64 %sum.bits, %power.bits
  %steps = sub i64 %exponent, 1009
  %field = shl i64 %steps, 10
  %number = add i64 %field, %units
  %is.nan = fcmp uno double %value, 0.0
  %unsigned = select i1 %is.nan, i64 u0x7E00, i64 %number
  %signed = or i64 %unsigned, %sign
  %narrow = trunc i64 %signed to i16
  %result = bitcast i16 %narrow to half
  ret half %result
}
