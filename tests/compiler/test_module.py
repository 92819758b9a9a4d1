"""The module: what it reads, what it leaves as text, and its edits."""

import llvmlite.binding as llvm
import pytest

from lanecl.compiler.ir import bulk, types
from lanecl.compiler.ir.attributes import Attributes
from lanecl.compiler.ir.metadata import ITSELF, Node, position
from lanecl.compiler.ir.module import Module, symbol
from lanecl.compiler.ir.values import computed_by, number_of

SAMPLE = r"""
%pair = type { i8, <3 x float> }
@"na\C3\AFve" = internal unnamed_addr addrspace(2) constant [9 x i8] c"@f, %pair", align 1
@0 = addrspace(1) global ptr getelementptr (i8, ptr @table, i64 4), align 8
@table = external global [2 x %pair]
declare range(i32 0, 9) i32 @count(ptr addrspace(2) captures(none), ...) #0
define spir_kernel void @k(ptr byval(%pair) align 16 %0, i32 %1) #1 !sizes !0 {
  %3 = mul nsw i32 %1, 2, !dbg !3
  %4 = call i32 (ptr addrspace(2), ...) @count(ptr addrspace(2) @"na\C3\AFve", i32 %3)
  %5 = mul i32 %4, 3
  switch i32 poison, label %6 [
    i32 1, label %6
  ]
6:
  store volatile i32 %5, ptr %0, align 32
  ret void
}
define void @unreadable() {
  resume i32 0
}
attributes #0 = { memory(argmem: read, inaccessiblemem: write) }
attributes #1 = { nounwind "some-name"="a value" }
!0 = !{i32 4, !"text", null}
!1 = !DIFile(filename: "a, b.cl", directory: "")
!2 = distinct !DISubprogram(name: "k", file: !1, spFlags: DISPFlagLocalToUnit | DISPFlagDefinition)
!3 = !DILocation(line: 7, column: 2, scope: !2)
"""


@pytest.fixture
def module():
    return Module(SAMPLE)


def as_llvm_sees(module):
    text = module.subset(name for name in module if name != "unreadable").text()
    return str(llvm.parse_assembly(text, llvm.create_context()))


def test_a_header_is_typed_and_its_body_stays_text(module):
    (kernel,) = module.kernels()
    assert kernel.attributes == {"nounwind": None, "some-name": "a value"}
    assert kernel.parameters[0].attributes.by_value.size == 32
    four, *rest = kernel.metadata["sizes"].operands
    assert (number_of(four), rest) == (4, ["text", None])
    assert not kernel.blocks and module.function("count").is_variadic


def test_variables_are_typed(module):
    string, address, table = module.variables()
    assert (string.name, string.space, string.type.size) == ("naïve", types.CONSTANT, 9)
    assert computed_by(module.initialiser(address)).operands[0].name == table.name
    assert not table.is_definition


def test_reading_everything_changes_nothing(module):
    before = as_llvm_sees(module)
    for variable in module.variables():
        variable.initialiser = module.initialiser(variable)
    module.functions()
    for node in module.nodes("!"):
        module.define(node, instead_of=node)
    assert as_llvm_sees(module) == before


def test_queries_read_no_other_instruction(module):
    assert module.reach(["k"]) == ["k", "count", "naïve"]  # not what the string spells
    assert (
        module.count("mul") == 2 and module.uses("resume") and not module.uses("nsw", name="count")
    )
    (store,) = module.find("volatile")
    assert (store.op, store.access.align) == ("store", 32)
    (call,) = module.find(symbol("count"))
    assert call.callee.fixed == (types.pointer(types.CONSTANT),)
    file, line, column = position(next(module.locations("k", "mul")))
    assert (file.string("filename"), line, column) == ("a, b.cl", 7, 2)


def test_rewriting_replaces_single_instructions_again_and_again(module):
    def expand(builder, each):
        x, factor = each.operands
        return builder.add(builder.multiply(x, number_of(factor) - 1), x)

    module.rewrite(expand, "mul")
    module.rewrite(expand, "mul")
    module.rewrite(lambda builder, each: builder.append(each), "poison")
    body = module.parse("k").blocks[0].body
    assert [each.op for each in body] == ["add", "call", "add", "add"]
    assert "dbg" in body[0].metadata and as_llvm_sees(module)


def test_bulk_edits_leave_strings_and_the_original_alone(module):
    edited = bulk.set_apart(bulk.rename(module, {"f": "g", "count": "a b"}), "1", first_node=10)
    edited = bulk.distrust_vector_alignment(bulk.merge_address_spaces(edited))
    text = as_llvm_sees(edited)
    assert 'c"@f, %pair"' in text and "%pair.1 = type" in text and '@"a b"(ptr @' in text
    assert "addrspace" not in text and "align 32" not in text
    assert edited.function("k").metadata["sizes"].number == 10
    assert module.text() == Module(SAMPLE).text()


def test_a_quoted_name_that_ends_in_c_starts_no_string():
    module = Module('declare void @"\\C3\\A9c"(target("spirv.Event"))')
    replaced = bulk.replace_opaque_types(module, lambda type: types.PTR)
    assert replaced.function("éc").signature.parameters == (types.PTR,)


def test_new_declarations_and_nodes_are_printed(module):
    module.declare("new", types.I32, [types.PTR], Attributes("nounwind", memory="none"))
    loop = module.define(Node("", ITSELF, Node("", "hint"), distinct=True))
    assert "declare i32 @new(ptr) nounwind memory(none)" in module.text()
    assert loop.operands[0] == loop and loop.operands[1].operands == ["hint"]


def test_deep_types_need_no_deep_stack():
    structs = [f"%s{n} = type {{ %s{n + 1} }}" for n in range(3000)] + ["%s3000 = type { i8 }"]
    module = Module("\n".join([*structs, f"@g = external global {'[1 x ' * 3000}%s0{']' * 3000}"]))
    assert module["g"].type.depth == 6001
