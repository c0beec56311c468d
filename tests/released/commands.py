"""Lists what a binary's `--help` offers and requires, one fact a line.

Usage: commands.py THREADLE > commands.txt
"""

import re
import subprocess
import sys
from collections.abc import Iterator

REQUIRES = " requires "
# An entry starts with a flag or an argument, and its description is indented further.
ENTRY = re.compile(
    r"^(?:  | {6})((?:-|[<\[][A-Z]).*?)(?:  .*)?$((?:\n(?: {8}.*)?$)*)", re.MULTILINE
)


def facts(command: str, text: str) -> Iterator[str]:
    yield command
    usage = re.sub(r"\[.*?\]", "", text.partition("Usage: ")[2].partition("\n")[0])
    yield from (f"{command}{REQUIRES}{flag}" for flag in re.findall(r"--[\w-]+", usage))
    position = 0
    for entry in ENTRY.finditer(text):
        head, description = entry[1], entry[0]
        if head.startswith("-"):
            value = " [VALUE]" if "[" in head else " VALUE" if "<" in head else ""
            names = re.findall(r"(?:^| )(--?[\w-]+)", head)
            yield from (f"{command} {name}{value}" for name in names)
        else:
            position += 1
            names = [f"argument {position}"]
            yield f"{command} {names[0]}"
            yield from [f"{command} {names[0]} repeats"] * head.endswith("...")
            yield from [f"{command}{REQUIRES}{names[0]}"] * head.startswith("<")
        values = re.findall(r"^ +- ([\w-]+)(?::|$)", description, re.MULTILINE)
        if listed := re.search(r"\[possible\s+values:(.*?)\]", description, re.DOTALL):
            values += re.findall(r"[\w-]+", listed[1])
        yield from (f"{command} {names[-1]} = {value}" for value in values)


def listing(binary: str, *words: str) -> list[str]:
    text = subprocess.check_output([binary, *words, "--help"], env={}, text=True)
    lines = list(facts(" ".join(["threadle", *words]), text))
    section = text.partition("\nCommands:\n")[2].partition("\n\n")[0]
    for name in re.findall(r"^  ([\w-]+)", section, re.MULTILINE):
        lines += listing(binary, *words, name) if name != "help" else []
    return lines


def breaks(old: list[str], new: list[str]) -> list[str]:
    lost = [f"lost: {fact}" for fact in old if fact not in new and REQUIRES not in fact]
    required = [fact for fact in new if fact not in old and REQUIRES in fact]
    return lost + [f"new: {fact}" for fact in required if fact.partition(REQUIRES)[0] in old]


if __name__ == "__main__":
    print("\n".join(listing(sys.argv[1])))
