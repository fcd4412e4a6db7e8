#!/usr/bin/env python3
"""Writes the reference of the C interfaces from the public headers: an index, and a page for each header.

usage: interfaces.py FOLDER
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

HEADERS = Path(__file__).resolve().parent.parent / "core/include/abut"

# Any header that is not listed here counts as toolkit.
GROUPS = {
    "For hosts": "context scene draft body edit query stress checkpoint recorder",
    "For all plugins": "plugin component runtime base state model topology changes",
    "For one kind of plugin": "shape intersector detection response law hardening groups force constraint joint mapping integrator dynamics "
    "observer probe medium",
}
TOOLKIT = "Toolkit"

COMMENT = re.compile(r"\s*/\*(.*?)\*/[ \t]*\n", re.DOTALL)
# A declaration starts a line. It goes on through lines that are indented, blank, a brace, or continued by a backslash.
DECLARATION = re.compile(r"\s*(\S(?:.*\\\n)*.*\n(?:\n*(?:[ {}]|#(?:if|else|endif).*\n ).*\n)*)")
HIDDEN = re.compile(r"#(include|if|else|endif|pragma)")


def prose(comment: str) -> str:
    """A comment as Markdown. Its indented lines stay as they are, in a code block."""
    lines = [re.sub(r"^ \* ?", "", line).rstrip() for line in comment.strip().split("\n")]
    text = "\n".join(line if line.startswith("    ") else re.sub(r"[<*]", r"\\\g<0>", line) for line in lines)
    return re.sub(r"(?m)(^ {4}.*\n?)+", lambda block: f"\n{block[0].rstrip()}\n\n", text).strip()


def entries(text: str) -> Iterator[tuple[str, list[str]]]:
    """Each comment, with the declarations that follow it. Functions lose their bodies."""
    comment, at = "", 0
    declarations: list[str] = []
    while found := COMMENT.match(text, at) or DECLARATION.match(text, at):
        at = found.end()
        if found.re is COMMENT and not re.match(r" (clang-format|NOLINT)", found[1]):
            if comment or declarations:
                yield comment, declarations
            comment, declarations = prose(found[1]), []
        elif found.re is DECLARATION and not HIDDEN.match(found[1]):
            declarations.append(re.sub(r"\n\{\n.*", ";", found[1].rstrip(), flags=re.DOTALL))
    yield comment, declarations


def page(header: Path) -> tuple[str, str]:
    """The first sentence about a header, and its page."""
    sections = list(entries(header.read_text()))
    parts = [f"# abut/{header.relative_to(HEADERS)}"]
    for comment, declarations in sections:
        parts += [comment] if comment else []
        parts += ["```c\n" + "\n".join(declarations) + "\n```"] if declarations else []
    summary = re.split(r"\.\s|\.$", sections[0][0])[0].replace("\n", " ")
    return summary, "\n\n".join(parts) + "\n"


def main(folder: Path) -> None:
    (folder / "interfaces").mkdir(parents=True, exist_ok=True)
    rows = {}
    for header in sorted(set(HEADERS.rglob("*.h")) - {HEADERS / "abut.h"}):
        name = str(header.relative_to(HEADERS).with_suffix(""))
        summary, text = page(header)
        path = f"interfaces/{name.replace('/', '-')}.md"
        (folder / path).write_text(text)
        rows[name] = f"| [`{name}.h`]({path}) | {summary} |\n"
    index = "# Interfaces\n\nThese pages are made from the headers by `make reference`. `<abut/abut.h>` includes all but `simd/`.\n"
    for title, names in [*GROUPS.items(), (TOOLKIT, "")]:
        index += f"\n## {title}\n\n| Header | Holds |\n|---|---|\n" + "".join(map(rows.pop, names.split() or list(rows)))
    rules = next(entries((HEADERS / "abut.h").read_text()))[0]
    (folder / "interfaces.md").write_text(f"{index}\n## Rules\n\n{rules}\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
