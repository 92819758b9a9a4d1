"""OpenCL C's printf conversions. libc's would follow the host's locale, and have no vectors."""

from __future__ import annotations

import math
import re

from lanecl import settings

Value = str | list[int] | list[float]

MAX_FIELD_DIGITS = settings.PRINTF_FIELD_DIGITS
# compiler/builtins/common/printf.cl pairs conversions with arguments by the same rule.
DIRECTIVE = re.compile(r"(%[-+ #.vhlzt0-9]*.?)", re.DOTALL)
CONVERSION = re.compile(
    rf"%([-+ #0]*)(\d{{0,{MAX_FIELD_DIGITS}}})(?:\.(\d{{0,{MAX_FIELD_DIGITS}}}))?"
    r"(?:v(?:2|3|4|8|16))?(hh|hl|h|ll|l|z|t|)([diouxXfFeEgGaAcsp])"
)
INTEGER_BITS = {"hh": 8, "h": 16, "hl": 32, "": 32, "l": 64, "ll": 64, "z": 64, "t": 64}
FRACTION_DIGITS = 13  # of a double, in hexadecimal


def parse_format(text: str) -> list[str | Conversion]:
    """Splits a format into plain text, and conversions that take one argument each."""
    parts: list[str | Conversion] = []
    for part in DIRECTIVE.split(text):
        if not part.startswith("%"):
            parts.append(part)
        else:
            parts.append("%" if part.endswith("%") else Conversion(part))
    return parts


class Conversion:
    """One that is malformed, or whose argument is missing or of another kind, prints as written."""

    def __init__(self, source: str) -> None:
        match = CONVERSION.fullmatch(source)
        self.source = source
        parts: tuple[str, ...] = match.groups() if match else ("",) * 5
        self.flags, width, precision, length, self.letter = parts
        self.width = int(width or 0)
        self.precision = None if precision is None else int(precision or 0)
        self.bits = INTEGER_BITS[length]

    def apply(self, value: Value | None) -> str:
        if isinstance(value, str):
            return self._pad("", value) if self.letter == "s" else self.source
        if not value or not self.letter:
            return self.source
        return ",".join(map(self._element, value))

    def _element(self, value: float) -> str:
        if not isinstance(value, int):
            return self._real(value) if self.letter in "fFeEgGaA" else self.source
        if self.letter in "diouxX":
            return self._integer(value)
        if self.letter == "c":
            return self._pad("", chr(value & 0xFF))
        if self.letter == "p":
            return self._pad("0x", f"{value:x}")
        return self.source

    def _integer(self, value: int) -> str:
        value &= (1 << self.bits) - 1
        prefix = ""
        if self.letter in "di":
            value -= value >> (self.bits - 1) << self.bits
            prefix = self._sign(value < 0)
        digits = format(abs(value), self.letter if self.letter in "oxX" else "d")
        if self.precision is not None:
            digits = digits.lstrip("0").zfill(self.precision)
        if "#" in self.flags:
            if self.letter == "o" and not digits.startswith("0"):
                digits = "0" + digits
            elif self.letter in "xX" and value:
                prefix = "0" + self.letter
        return self._pad(prefix, digits, zeros=self.precision is None)

    def _real(self, value: float) -> str:
        prefix = self._sign(math.copysign(1, value) < 0)
        alternative = "#" if "#" in self.flags else ""
        if not math.isfinite(value):
            digits = str(abs(value))
        elif self.letter in "aA":
            prefix += "0x"
            digits = self._hexadecimal(abs(value), alternative)
        else:
            precision = 6 if self.precision is None else self.precision
            digits = format(abs(value), f"{alternative}.{precision}{self.letter}")
        text = self._pad(prefix, digits, zeros=math.isfinite(value))
        return text.upper() if self.letter.isupper() else text

    def _hexadecimal(self, value: float, alternative: str) -> str:
        mantissa, exponent = value.hex()[2:].split("p")
        whole, fraction = mantissa.split(".")
        if self.precision is None:
            fraction = fraction.rstrip("0")
        else:
            kept = min(self.precision, FRACTION_DIGITS)
            rounded = f"{round(float.fromhex(mantissa) * 16**kept):0{kept + 1}x}"
            whole, fraction = rounded[0], rounded[1:].ljust(self.precision, "0")
        return f"{whole}{'.' if fraction or alternative else ''}{fraction}p{exponent}"

    def _sign(self, negative: bool) -> str:
        return "-" if negative else "+" if "+" in self.flags else " " if " " in self.flags else ""

    def _pad(self, prefix: str, body: str, zeros: bool = False) -> str:
        if "-" in self.flags:
            return (prefix + body).ljust(self.width)
        if zeros and "0" in self.flags:
            return prefix + body.rjust(self.width - len(prefix), "0")
        return (prefix + body).rjust(self.width)
