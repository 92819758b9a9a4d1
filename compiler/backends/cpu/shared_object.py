"""Links LLVM's object file into an ELF shared object.

A kernel needs so little of a linker that doing it here takes a fiftieth of the time of starting
LLD.
"""

from __future__ import annotations

import struct

from lanecl.compiler.backends.cpu.targets.target import Target
from lanecl.compiler.ir.types import round_up
from lanecl.compiler.protocol import STACK_FOR_LIBRARIES
from lanecl.hints import NamedTuple

FILE_HEADER = struct.Struct("<16sHHIQQQIHHHHHH")
SEGMENT = struct.Struct("<IIQQQQQQ")
SECTION = struct.Struct("<IIQQQQIIQQ")
SYMBOL = struct.Struct("<IBBHQQ")
RELOCATION = struct.Struct("<QIIq")  # offset, type, symbol, addend
LIBRARIES = (b"libm.so.6", b"libc.so.6")

SHT_PROGBITS, SHT_SYMTAB, SHT_STRTAB, SHT_RELA, SHT_NOBITS, SHT_DYNSYM = 1, 2, 3, 4, 8, 11
SHF_WRITE, SHF_ALLOC, SHF_EXECINSTR = 1, 2, 4
PT_LOAD, PT_DYNAMIC, PT_GNU_STACK = 1, 2, 0x6474E551
DT_NEEDED, DT_HASH, DT_STRTAB, DT_SYMTAB, DT_RELA, DT_RELASZ, DT_RELAENT = 1, 4, 5, 6, 7, 8, 9
DT_STRSZ, DT_SYMENT = 10, 11
GLOBAL_FUNCTION = 0x12
SPARE_BYTES = 128  # after the constants, since a small table is read in whole vectors


class Section(NamedTuple):
    name: int
    type: int
    flags: int
    address: int
    offset: int
    size: int
    link: int
    info: int
    alignment: int
    entry_size: int


def _section(name: int, type: int, flags: int, start: int, size: int) -> Section:
    return Section(name, type, flags, start if flags else 0, start, size, 0, 0, 1, 0)


def link(object_file: bytes, entry: str, target: Target) -> bytes:
    return _Linker(object_file, target).link(entry.encode())


def stack_bytes(object_file: bytes, target: Target) -> int:
    """llvmlite cannot ask LLVM for frame sizes. But nothing is recursive, so their sum will do."""
    linker = _Linker(object_file, target)
    return STACK_FOR_LIBRARIES + sum(
        target.frame_bytes(object_file[(start := section.offset + value) : start + size])
        for _, home, value, size in linker.symbols
        if size and (section := linker.sections[home]).flags & SHF_EXECINSTR
    )


class _Linker:
    """Code and constants come first. What is written to lies a page further on, so that it can have
    other permissions. `image` has that gap, and the file does not."""

    def __init__(self, object_file: bytes, target: Target) -> None:
        self.file, self.target, self.elf = object_file, target, target.elf
        header = FILE_HEADER.unpack_from(object_file)
        table = object_file[header[6] : header[6] + header[12] * SECTION.size]
        self.sections = list(map(Section._make, SECTION.iter_unpack(table)))
        self.titles = self._contents(self.sections[header[13]])
        symbols = next(section for section in self.sections if section.type == SHT_SYMTAB)
        names = self._contents(self.sections[symbols.link])
        self.symbols = [
            (names[name : names.index(0, name)], home, value, size)
            for name, _, _, home, value, size in SYMBOL.iter_unpack(self._contents(symbols))
        ]
        self.image = bytearray(FILE_HEADER.size + 4 * SEGMENT.size)
        self.starts: dict[int, int] = {}
        self.imports = [
            index for index, symbol in enumerate(self.symbols) if index and not symbol[1]
        ]

    def _contents(self, section: Section) -> bytes:
        if section.type == SHT_NOBITS:
            return bytes(section.size)
        return self.file[section.offset : section.offset + section.size]

    def _append(self, data: bytes, alignment: int = 8) -> int:
        start = round_up(len(self.image), max(alignment, 1))
        self.image += bytes(start - len(self.image)) + data
        return start

    def _place(self, writable: int) -> None:
        for index, section in enumerate(self.sections):
            wanted = section.flags & (SHF_ALLOC | SHF_WRITE) == SHF_ALLOC | writable
            if wanted and section.type in (SHT_PROGBITS, SHT_NOBITS):
                alignment = max(section.alignment, 64 * bool(section.flags & SHF_EXECINSTR))
                self.starts[index] = self._append(self._contents(section), alignment)

    def link(self, entry: bytes) -> bytes:
        self._place(0)
        stub_bytes = len(self.target.jump_through(0, 0))
        stubs = self._append(bytes(stub_bytes * len(self.imports)))
        self._append(bytes(SPARE_BYTES))
        code_end = len(self.image)
        self.image += bytes(self.elf.page)
        data = slots = self._append(bytes(8 * len(self.symbols)))
        self._place(SHF_WRITE)
        addresses = [self.starts.get(home, 0) + value for _, home, value, _ in self.symbols]
        dynamic = []
        for number, index in enumerate(self.imports):
            addresses[index] = stub = stubs + stub_bytes * number
            self.image[stub : stub + stub_bytes] = self.target.jump_through(slots + 8 * index, stub)
            dynamic.append(RELOCATION.pack(slots + 8 * index, self.elf.imported, number + 2, 0))
        dynamic += self._relocate(addresses, slots)
        exported = next(index for index, symbol in enumerate(self.symbols) if symbol[0] == entry)
        return self._finish(exported, addresses[exported], b"".join(dynamic), code_end, data)

    def _relocate(self, addresses: list[int], slots: int) -> list[bytes]:
        """Applies what can be, and returns the relocations that are left to the loader."""
        left = []
        for section in self.sections:
            if section.type == SHT_RELA and section.info in self.starts:
                for offset, type, symbol, addend in RELOCATION.iter_unpack(self._contents(section)):
                    place, value = self.starts[section.info] + offset, addresses[symbol]
                    if type == self.elf.absolute:
                        left.append(RELOCATION.pack(place, self.elf.relative, 0, value + addend))
                        continue
                    if type in self.elf.through_slot:
                        if symbol not in self.imports:
                            left.append(
                                RELOCATION.pack(slots + 8 * symbol, self.elf.relative, 0, value)
                            )
                        value = slots + 8 * symbol
                    self.target.relocate(self.image, type, place, value + addend)
        return left

    def _debug_sections(self) -> list[tuple[int, bytes]]:
        """The index and the name of each."""
        names = (self.titles[s.name : self.titles.index(0, s.name)] for s in self.sections)
        return [(index, name) for index, name in enumerate(names) if name.startswith(b".debug_")]

    def _relocated(self, index: int) -> bytes:
        """A section that is not loaded. It holds addresses, and offsets into others of its kind."""
        contents = bytearray(self._contents(self.sections[index]))
        for section in self.sections:
            if section.type == SHT_RELA and section.info == index:
                for offset, type, symbol, addend in RELOCATION.iter_unpack(self._contents(section)):
                    _, home, value, _ = self.symbols[symbol]
                    target = self.starts.get(home, 0) + value + addend
                    struct.pack_into(
                        "<q" if type == self.elf.absolute else "<I", contents, offset, target
                    )
        return bytes(contents)

    def _finish(
        self, exported: int, address: int, relocations: bytes, code_end: int, data: int
    ) -> bytes:
        names = bytearray(1)

        def name(text: bytes) -> int:
            names.extend(text + b"\0")
            return len(names) - len(text) - 1

        entry, _, _, size = self.symbols[exported]
        symbols = bytes(SYMBOL.size) + SYMBOL.pack(
            name(entry), GLOBAL_FUNCTION, 0, 1, address, size
        )
        for index in self.imports:
            symbols += SYMBOL.pack(name(self.symbols[index][0]), GLOBAL_FUNCTION, 0, 0, 0, 0)
        tags = [(DT_NEEDED, name(library)) for library in LIBRARIES if self.imports]
        debug = [(title, self._relocated(index)) for index, title in self._debug_sections()]
        titles = [name(title) for title in (b".text", b".dynsym", b".dynstr", *dict(debug))]
        count = len(symbols) // SYMBOL.size
        symbols_at, names_at = self._append(symbols), self._append(bytes(names))
        tags += [
            (
                DT_HASH,
                self._append(struct.pack("<III", 1, count, 1) + bytes(4 * count)),
            ),  # one bucket
            *((DT_SYMTAB, symbols_at), (DT_SYMENT, SYMBOL.size)),
            *((DT_STRTAB, names_at), (DT_STRSZ, len(names))),
            (DT_RELA, self._append(relocations)),
            *((DT_RELASZ, len(relocations)), (DT_RELAENT, RELOCATION.size), (0, 0)),
        ]
        dynamic = self._append(b"".join(struct.pack("<QQ", *tag) for tag in tags))
        end, text = len(self.image), min(self.starts.values())
        sections = [  # for profilers and debuggers
            _section(0, 0, 0, 0, 0),
            _section(titles[0], SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR, text, code_end - text),
            _section(titles[1], SHT_DYNSYM, SHF_ALLOC, symbols_at, len(symbols))._replace(
                link=3, info=1, entry_size=SYMBOL.size
            ),
            _section(titles[2], SHT_STRTAB, SHF_ALLOC, names_at, len(names)),
        ]
        for title, (_, contents) in zip(titles[3:], debug, strict=True):
            sections.append(_section(title, SHT_PROGBITS, 0, self._append(contents), len(contents)))

        def in_file(place: int) -> int:
            return place - self.elf.page if place >= data else place

        sections = [section._replace(offset=in_file(section.offset)) for section in sections]
        table = in_file(self._append(b"".join(SECTION.pack(*section) for section in sections)))
        segments = [  # type, permissions, start, size, alignment
            (PT_LOAD, 5, 0, code_end, self.elf.page),
            (PT_LOAD, 6, data, end - data, self.elf.page),
            (PT_DYNAMIC, 6, dynamic, end - dynamic, 8),
            (PT_GNU_STACK, 6, 0, 0, 16),
        ]
        sizes = (FILE_HEADER.size, SEGMENT.size, len(segments), SECTION.size, len(sections), 3)
        headers = FILE_HEADER.pack(
            b"\x7fELF\2\1\1", 3, self.elf.machine, 1, 0, FILE_HEADER.size, table, 0, *sizes
        )
        for type, permissions, start, length, alignment in segments:
            headers += SEGMENT.pack(
                type, permissions, in_file(start), start, start, length, length, alignment
            )
        self.image[: len(headers)] = headers
        del self.image[code_end : code_end + self.elf.page]
        return bytes(self.image)
