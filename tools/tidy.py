"""Runs clang-tidy on few, large units, and remembers each result by all that went into it.

Most of clang-tidy's time goes to library headers. So each group of the daemon, whose layers have
namespaces of their own, is checked as one file that includes all its sources, and so is any other
folder. Nothing in a cache key depends on where the checkout lies.
"""

import functools
import hashlib
import json
import os
import re
import shlex
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# Each source of these is a program or a plugin by itself.
FOLDERS_OF_PROGRAMS = (
    Path("tests/bench"),
    Path("tests/fuzz"),
    Path("tests/plugin/probe"),
    Path("plugins"),
)

GROUPS = [f"daemon/{name}" for name in ("foundation", "language", "engine", "runtime", "tools")]

BUILD = Path("build/lint")
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "weir/tidy"
TIDY = ["clang-tidy-19", "--quiet", "--config-file=.clang-tidy"]
WARNINGS = ["-Wall", "-Wextra", "-Wthread-safety", "-Wno-missing-field-initializers"]
# libstdc++ 12 implements stable_sort with a function that it has itself deprecated.
WARNINGS += ["-Wno-deprecated-declarations"]
FINDING = re.compile(r"^(?:\./)?(\S.*: (?:error|warning): .*?)(?:,-warnings-as-errors(\]))?$", re.M)


def compile_flags() -> dict[Path, list[str]]:
    """The definitions and include paths of each source, as CMake would compile it."""
    subprocess.run(
        ["cmake", "-G", "Ninja", "-B", BUILD, "--log-level=WARNING"],
        check=True,
        stdout=subprocess.DEVNULL,
    )
    flags = {}
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"].replace("-isystem ", "-isystem"))
        flags[Path(os.path.relpath(entry["file"]))] = [
            word.replace(f"{Path.cwd()}/", "").replace(str(Path.cwd()), ".")
            for word in words
            if word.startswith(("-D", "-I", "-isystem"))
        ]
    return flags


def units(files: list[Path]) -> dict[Path, list[Path]]:
    """Groups files into what is checked together. Sources come before headers."""
    grouped = defaultdict(list)
    for file in sorted(files, key=lambda file: file.suffix != ".cpp"):
        alone = file.suffix == ".cpp" and (
            file.parent in FOLDERS_OF_PROGRAMS or file.stem == "main"
        )
        folder = next((Path(top) for top in GROUPS if file.is_relative_to(top)), file.parent)
        grouped[file if alone else folder].append(file)
    return grouped


@functools.cache
def digest(path: str) -> bytes:
    return hashlib.sha256(Path(path).read_bytes()).digest()


def cache_entry(command: list[str], source: Path, flags: list[str]) -> Path | None:
    """None if the includes cannot be followed; clang-tidy will then say why."""
    rule = subprocess.run(["clang++-19", "-M", *flags, source], capture_output=True, text=True)
    if rule.returncode != 0:
        return None
    key = hashlib.sha256(shlex.join(command).encode())
    inputs = rule.stdout.replace("\\\n", " ").split()[1:]
    for path in [".clang-tidy", "tools/tidy.py", "/usr/bin/clang-tidy-19", *inputs]:
        key.update(digest(path))
    return CACHE / key.hexdigest()


def check(name: Path, files: list[Path], flags_of: dict[Path, list[str]]) -> str:
    source = name
    if name.is_dir():
        source = BUILD / f"{'-'.join(name.parts)}.cpp"
        source.write_text("".join(f'#include "{file}"  // NOLINT\n' for file in files))
    # Headers that have no source in their unit take the flags of a program beside them.
    neighbours = sorted(file for file in flags_of if file.parent == name)
    compiled = [file for file in files if file in flags_of] or neighbours[:1]
    own_flags = dict.fromkeys(flag for file in compiled for flag in flags_of[file])
    includes = [f"-I{folder}" for folder in (*GROUPS, "tests", "plugins/include", ".")]
    flags = ["-std=c++20", *WARNINGS, *includes, *own_flags]
    own_files = "|".join(re.escape(str(file)) for file in files)
    command = [*TIDY, f"--header-filter=(^|/)({own_files})$", str(source), "--", *flags]

    entry = cache_entry(command, source, flags)
    if entry and entry.exists():
        return entry.read_text()
    result = subprocess.run(command, capture_output=True, text=True)
    output = result.stdout.replace(f"{Path.cwd()}/", "")
    found = "\n".join("".join(parts) for parts in FINDING.findall(output))
    if result.returncode != 0 and not found:
        return f"{name}: clang-tidy failed ({result.returncode})\n{result.stderr}"
    if entry and result.returncode in (0, 1):
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", dir=CACHE, delete=False) as partial:
            partial.write(found)
        os.replace(partial.name, entry)
    return found


def findings(files: list[Path]) -> Iterator[str]:
    if not files:
        return
    flags = compile_flags()
    largest_first = sorted(units(files).items(), key=lambda unit: -len(unit[1]))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        yield from filter(
            None, pool.map(lambda unit: check(unit[0], unit[1], flags), largest_first)
        )
