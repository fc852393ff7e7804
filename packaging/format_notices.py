"""Turns the JSON of cargo-bundle-licenses into plain text, in which crates that have the same notice share it."""

import json
import sys
from collections import defaultdict

NO_TEXT = "NOT FOUND"
RULE = "=" * 79
INTRODUCTION = """\
vkiln is built from the crates below, and from Rust's standard library, which is
copyright The Rust Project Contributors, under the MIT licence or the Apache
License 2.0. Some of the crates serve only the build, or other platforms.
"""


def main() -> None:
    crates_by_notice: dict[str, list[str]] = defaultdict(list)
    printed_licences: set[str] = set()
    without_notice: dict[str, set[str]] = {}
    for crate in json.load(sys.stdin)["third_party_libraries"]:
        title = f"{crate['package_name']} {crate['package_version']} ({crate['license']}) {crate['repository']}"
        found = [licence for licence in crate["licenses"] if licence["text"] != NO_TEXT]
        for licence in found:
            crates_by_notice[licence["text"].replace("\r\n", "\n").strip("\n")].append(title)
            printed_licences.add(licence["license"])
        if not found:
            without_notice[title] = {licence["license"] for licence in crate["licenses"]}

    for title, licences in without_notice.items():
        if not licences & printed_licences:
            sys.exit(f"there is no text for the licence of {title}")
    remark = "These crates ship no notice of their own. Each is copyright its authors, and\nits licence is among those above."
    crates_by_notice[remark] = list(without_notice)

    sys.stdout.buffer.write(INTRODUCTION.encode())
    for notice, titles in crates_by_notice.items():
        sys.stdout.buffer.write("\n".join(["", RULE, *dict.fromkeys(titles), RULE, "", notice, ""]).encode())


if __name__ == "__main__":
    main()
