"""A built-in that clang does not know is declared from its definition."""

from lanecl.compiler.builtins import library, prototypes
from lanecl.compiler.frontend.program import build


def test_scalar_definitions_get_vector_prototypes():
    [(name, text)] = prototypes.marked("DECLARED uint  parity(uint x, const uint n) { return x; }")
    assert name == "parity"
    assert "uint parity(uint x, const uint n);" in text
    assert "uint16 parity(uint16 x, const uint n);" in text


def test_other_definitions_are_declared_as_written():
    found = dict(prototypes.marked("DECLARED double at(global double *p, uint i) {} int f() {}"))
    prototype = "__attribute__((overloadable)) double at(global double *p, uint i);"
    assert found == {"at": f"#ifdef cl_khr_fp64\n{prototype}\n#endif\n"}


def test_only_a_program_that_misses_one_gets_it(monkeypatch):
    known = dict(prototypes.marked("DECLARED uint parity(uint x) {}"))
    monkeypatch.setattr(library.index(library.BACK_ENDS[0]), "prototypes", known)

    def compiled(source):
        request = {"action": "compile", "language": "source", "code": source, "options": b""}
        return build({**request, "headers": {}, "spec_constants": {}, "directory": b"/"})

    assert b"@_Z6parityDv4_j" in compiled(b"uint4 f(uint4 v) { return parity(v); }")["unit"]["ir"]
    assert compiled(b"float parity(float x) { return x; }")["status"] == "ok"
    assert "'other'" in compiled(b"uint f(uint v) { return parity(other(v)); }")["log"]
