"""Writes docs/settings.md from the declarations in lanecl.settings."""

from pathlib import Path

from lanecl import settings

PAGE = Path(__file__).resolve().parent.parent / "docs/settings.md"


def page() -> str:
    lines = [
        "# Environment variables and limits",
        "",
        "`tools/settings_page.py` generates this page from `src/lanecl/settings.py`.",
        "",
        "## Environment variables",
        "",
        "Set them before the first OpenCL call. A number that cannot be read counts as unset.",
        "[Tuning](tuning.md) explains variants, plans and general code, and",
        "[debugging](debugging.md) the checks and their shadow memory.",
        "",
        "| Variable | Default | Meaning |",
        "|---|---|---|",
        *(f"| `{each.name}` | {each.default} | {each.meaning} |" for each in settings.VARIABLES),
        "",
        "## Limits",
        "",
        "`lanecl run -- clinfo` shows the device's own, such as the largest buffer and work-group.",
        "",
        "| Limit | Meaning |",
        "|--:|---|",
        *(f"| {value:,} {unit} | {meaning} |" for value, unit, meaning in settings.LIMITS),
    ]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page())
