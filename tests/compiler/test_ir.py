import pytest

from lanecl.compiler.backends.cpu import llvm
from lanecl.compiler.backends.cpu.targets import TARGETS
from lanecl.compiler.ir import types
from lanecl.compiler.ir.builder import Builder
from lanecl.compiler.ir.edit import remove_unreachable, tidy
from lanecl.compiler.ir.module import Module
from lanecl.compiler.ir.printer import print_function
from lanecl.compiler.ir.tokens import UnreadableError
from lanecl.compiler.ir.values import Function, Named, constant
from lanecl.compiler.ir.variables import promote
from lanecl.compiler.ir.verifier import InvalidFunctionError, verify

SAMPLE = r"""
%pair = type { i8, <3 x float> }
@"odd name" = global [2 x %pair] zeroinitializer
declare i32 @count(ptr, ...)
define i32 @f(ptr noalias align 4 %p, <2 x i32> %v, i32 %0) {
  %a = alloca %pair, align 16
  %b = load volatile float, ptr getelementptr inbounds (i8, ptr @"odd name", i64 16), align 4
  store [2 x i8] c"a\0A", ptr %a, align 1
  %c = shufflevector <2 x i32> %v, <2 x i32> splat (i32 -7), <2 x i32> <i32 3, i32 poison>
  %d = extractelement <2 x i32> %c, i64 0
  %e = cmpxchg ptr %p, i32 %d, i32 1 seq_cst monotonic, align 4
  %f = extractvalue { i32, i1 } %e, 0
  switch i32 %f, label %done [
    i32 1, label %loop
  ]
loop:
  %i = phi i32 [ %0, %1 ], [ %next, %loop ]
  %next = call range(i32 0, 9) i32 (ptr, ...) @count(ptr noundef byval(%pair) %a, float %b)
  %more = icmp samesign ult i32 %next, %i
  br i1 %more, label %loop, label %done
done:
  ret i32 %f
}
"""


def parsed(text):
    module = Module(text)
    return module, module.parse("f")


def test_reading_and_printing_changes_no_machine_code():
    module, function = parsed(SAMPLE)
    verify(function)
    before, after = (llvm.machine_code(t, TARGETS["sse4"], 2) for t in (Module(SAMPLE), module))
    assert before == after


@pytest.mark.parametrize("operands", ["ptr %p, <2 x i64> %v", "<2 x ptr> %each, i64 1"])
def test_an_address_with_a_vector_among_its_operands_is_a_vector(operands):
    _, function = parsed(f"""define void @f(ptr %p, <2 x ptr> %each, <2 x i64> %v) {{
  %at = getelementptr i32, {operands}
  ret void
}}
""")
    assert function.blocks[0].body[0].type is types.vector(types.PTR, 2)


def test_printed_text_reads_back_the_same():
    text = parsed(SAMPLE)[0].text()
    assert parsed(text)[0].text() == text


@pytest.mark.parametrize(
    ("text", "size", "alignment"),
    [
        ("<3 x float>", 16, 16),
        ("{ i8, i64, [5 x i16] }", 32, 8),
        ("<{ i8, i64 }>", 9, 1),
        ("[3 x { i16, <3 x i8> }]", 24, 4),
        ("<16 x double>", 128, 128),
    ],
)
def test_layout(text, size, alignment):
    type = Module(f"@g = external global {text}").variables()[0].type
    assert (type.size, type.alignment) == (size, alignment)


def test_an_unknown_instruction_is_named():
    with pytest.raises(UnreadableError, match="resume"):
        parsed("define void @f() {\n  resume i32 0\n}")


@pytest.mark.parametrize(
    ("body", "problem"),
    [
        (
            "  br i1 %c, label %a, label %b\n"
            "a:\n  %x = add i1 %c, %c\n  br label %b\nb:\n  ret i1 %x",
            "dominate",
        ),
        ("  br label %a\na:\n  %x = phi i1 [ %c, %a ]\n  ret i1 %x", "predecessors"),
        ("  ret i1 %c\na:\n  ret i1 %c", "reachable"),
    ],
)
def test_the_verifier_finds(body, problem):
    with pytest.raises(InvalidFunctionError, match=problem):
        verify(parsed(f"define i1 @f(i1 %c) {{\n{body}\n}}")[1])


def test_a_variable_gets_a_phi_only_where_its_values_differ():
    address, limit = Named(types.PTR, "%p"), Named(types.I32, "%n")
    builder = Builder(Function("f", [address, limit]))
    changing, steady = builder.variable(limit), builder.variable(limit)
    with builder.count(constant(types.I32, 0), limit):
        builder.set(changing, builder.add(builder.get(changing), builder.get(steady)))
    builder.store(builder.get(changing), address)
    builder.leave()
    for step in (remove_unreachable, promote, tidy, verify):
        step(builder.function)
    text = print_function(builder.function)
    assert text.count("phi") == 2  # the counter's and the sum's
    assert "add i32 %v1, %a1" in text
