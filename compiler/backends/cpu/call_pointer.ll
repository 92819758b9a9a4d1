; How a kernel calls the runtime. Neither OpenCL C nor our IR can call through a pointer.

define internal i64 @lanecl_call_pointer(ptr %function, ptr %first, ptr %second) nounwind {
  %result = call i64 %function(ptr %first, ptr %second)
  ret i64 %result
}
