"""The check in `make lint` that keeps LLVM's text inside compiler/ir/."""

import pytest

from tools.check_llvm_syntax import main


def status(root, path, source):
    (root / path).parent.mkdir(parents=True)
    (root / path).write_text(source)
    return main(root)


@pytest.mark.parametrize(
    "source",
    [
        r'POLL = re.compile(r" = (load|cmpxchg) ")',
        r'LINE = re.compile(r"!dbg (!\d+)")',
        r'VECTOR = re.compile(r"<(\d+) x ")',
        'text.startswith("define ")',
        'line = f"{name} = fptosi {real} %v{n} = x"',
        'type = f"ptr addrspace({space})"',
        'found = f"@__lanecl_{name}(" in text',
        'flags = "align 8"',
        'found = "half" in module.text()',
        'count = module.text().count("br")',
        "nodes = module.tables.nodes",
    ],
)
def test_it_fails_outside_the_ir_alone(tmp_path, capsys, source):
    assert not status(tmp_path, "compiler/ir/reader.py", source)
    assert status(tmp_path, "compiler/passes/new.py", source)
    assert capsys.readouterr().err.startswith("compiler/passes/new.py:1: ")


def test_docstrings_keywords_and_messages_pass(tmp_path):
    source = '"""%x = load i32, ptr %p"""\nmodule.uses("sdiv")\nlog = "declare it before the call"'
    assert not status(tmp_path, "compiler/passes/new.py", source)
