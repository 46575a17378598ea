#!/usr/bin/env python3
"""Checks that each relative link in the Markdown files, and each page that any file names, exists."""

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def prose_of(page: Path) -> str:
    return re.sub(r"^```.*?^```", "", page.read_text(encoding="utf-8"), flags=re.M | re.S)


def anchors_of(page: Path) -> set[str]:
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", prose_of(page), flags=re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def git(*arguments: str) -> list[str]:
    return subprocess.run(["git", *arguments], cwd=ROOT, check=True, capture_output=True, text=True).stdout.splitlines()


def broken_links() -> Iterator[str]:
    for name in git("ls-files", "*.md"):
        page = ROOT / name
        prose = re.sub(r"`[^`\n]*`", "", prose_of(page))
        for path, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors_of(target)):
                yield f"{name}: {path}#{anchor}".rstrip("#")
    for line in git("grep", "-Io", r"docs/[a-z/-]*\.md", "--", ":!*.md"):
        name, path = line.split(":")
        if not (ROOT / path).exists():
            yield f"{name}: {path}"


if __name__ == "__main__":
    broken = list(broken_links())
    if broken:
        sys.exit("These links lead nowhere:\n" + "\n".join(broken))
