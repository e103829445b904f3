"""The manual against the program: its YAML, its links, and the names and defaults that it gives.

The built-in functions are held against it in tests/expr and tests/window, which can list them.
"""

import json
import os
import re
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import jsonschema
import pytest
import yaml

ROOT = Path(__file__).resolve().parents[2]
PAGES = {
    str(path.relative_to(ROOT)): path.read_text()
    for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
}
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.M | re.S)


def weir(*words, **options):
    command = [os.environ["WEIR"], *words]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, **options)


def blocks(*languages):
    """The place and the text of each fenced block."""
    return [
        (f"{name}:{page.count(chr(10), 0, found.start()) + 1}", found[2])
        for name, page in PAGES.items()
        for found in FENCED.finditer(page)
        if found[1] in languages
    ]


@pytest.fixture(scope="module")
def schema():
    return json.loads(weir("schema").stdout)


# YAML

READERS_OWN = re.compile(r"the (plugin|model) .*No such file")


def completed(text, schema):
    """Nests a fragment where its keys belong, and supplies each input or table that it lacks."""
    part = yaml.safe_load(text)
    if (
        isinstance(part, dict)
        and part.keys() <= schema["definitions"]["pipeline"]["properties"].keys()
    ):
        part = {"pipelines": {"example": {"from": "readings", "to": "example"} | part}}
    elif isinstance(part, list):
        part = {"pipelines": {"example": {"from": "readings", "steps": part, "to": "example"}}}
    whole = yaml.safe_dump(part, sort_keys=False)
    defined = {name for kind in ["sources", "pipelines", "tables"] for name in part.get(kind, {})}
    for kind, pattern, stand_in in [
        ("sources", r"(?:from|with): (\w+)", lambda name: {"topic": name + "/{room}/{device}"}),
        ("tables", r"lookup:\s+(?:table: )?(\w+)", lambda _: {"key": "device", "rows": []}),
    ]:
        for name in sorted(set(re.findall(pattern, whole)) - defined):
            part.setdefault(kind, {})[name] = stand_in(name)
    return text if part == yaml.safe_load(text) else yaml.safe_dump(part, sort_keys=False)


@pytest.fixture
def problems(tmp_path, schema):
    """What the program and its schema have against a block, beside the files that blocks name."""
    (tmp_path / "limits.csv").write_text("device,high\nf1,8\n")
    (tmp_path / "rules").mkdir()
    (tmp_path / "rules/cold-room.yaml").write_text("x-used: ${room} ${door_wait:-2m}")
    with closing(sqlite3.connect(tmp_path / "plant.db")) as database:
        database.execute("create table assets (site, device, owner)")

    def find(text):
        text = completed(text, schema)
        (tmp_path / "weir.yaml").write_text(text)
        options = {"cwd": tmp_path, "env": os.environ | {"NODE": "a", "HALL": "east", "room": "a"}}
        report = json.loads(weir("check", "-c", "weir.yaml", "--json", **options).stdout)
        found = [each["message"] for each in report["diagnostics"]]
        found = [message for message in found if not READERS_OWN.match(message)]
        if report["valid"] and report["tests"]:
            tested = weir("test", "-c", "weir.yaml", **options)
            found += [tested.stdout] if tested.returncode else []
        errors = jsonschema.Draft7Validator(schema).iter_errors(yaml.safe_load(text))
        return found + [f"schema: {error.message}" for error in errors]

    return find


# Weir cannot check another program's file, and test_plugin_tutorial.py builds what this one needs.
# test_learning.py and test_tutorial.py run the learning pages, whose files need each other.
CHECKED_HERE = [
    pytest.param(text, id=place)
    for place, text in blocks("yaml")
    if not text.startswith(("# prometheus.yml", "plugins: build/comfort.so"))
    and not place.startswith("docs/learning/")
]


@pytest.mark.parametrize("text", CHECKED_HERE)
def test_each_block_of_yaml_is_accepted(problems, text):
    found = problems(text)
    if found and all("needs the library" in problem for problem in found):
        pytest.skip(found[0])
    assert found == []


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("- alert: {wehn: temp > 8}", "unknown key `wehn`"),
        ("- set: {t: rond(temp)}", "unknown function `rond`"),
        ("to: a/+", "+"),
        ("state: {sync: 5}", "unit"),
        ("tests: [{expect: [{topic: never}]}]", "1 failed"),
    ],
)
def test_a_wrong_block_is_not(problems, text, complaint):
    assert complaint in "\n".join(problems(text))


# Links


def anchors(page):
    """As GitHub makes them from headings."""
    found = []
    for heading in re.findall(r"^#+ (.*)", FENCED.sub("", page), re.M):
        anchor = re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
        found.append(anchor)
    return {
        f"{anchor}-{found[:at].count(anchor)}" if anchor in found[:at] else anchor
        for at, anchor in enumerate(found)
    }


def links(page):
    prose = re.sub(r"(`+).+?\1", "", FENCED.sub("", page))
    return [link for link in re.findall(r"\]\(([^)\s]+)\)", prose) if "://" not in link]


def broken_links(name, page):
    broken = []
    for link in links(page):
        path, _, anchor = link.partition("#")
        target = (ROOT / name).parent / path if path else ROOT / name
        if not target.exists() or (anchor and anchor not in anchors(target.read_text())):
            broken.append(link)
    return broken


@pytest.mark.parametrize("name", PAGES)
def test_links_lead_somewhere(name):
    assert broken_links(name, PAGES[name]) == []


def test_a_broken_link_is_found():
    page = "[a](sql.md#over) [b](sql.md#under) [`c`](lost.md) [d](#levels) [e](#bevels) `[f](x)`"
    assert broken_links("docs/reference/alerts.md", page) == ["sql.md#under", "lost.md", "#bevels"]


def test_the_chart_shows_the_table():
    drawn = subprocess.check_output([ROOT / "tools/chart"], text=True)
    assert drawn == (ROOT / "docs/performance.svg").read_text(), "see the top of tools/chart"


def test_every_page_is_in_the_index():
    listed = {"docs/" + link.partition("#")[0] for link in links(PAGES["docs/README.md"])}
    assert PAGES.keys() - listed == {"README.md", "docs/README.md"}


# Names and defaults

# Where each section of the schema is described.
REFERENCE = {
    "reference/configuration": ["file", "include", "amend", "broker", "source", "state", "limits"],
    "reference/outputs": ["output"],
    "reference/pipelines": ["pipeline", "step", "join"],
    "reference/windows": ["aggregate", "window"],
    "reference/alerts": ["alert", "level"],
    "reference/patterns": ["pattern"],
    "reference/tables": ["table", "column", "lookup"],
    "reference/schedules": ["schedule"],
    "reference/switch": ["switch"],
    "reference/notify": ["policy", "group", "route"],
    "reference/anomalies": ["model"],
    "guides/failover": ["failover"],
    "guides/replay": ["test", "test_input", "test_expect"],
}


def is_named(word, page):
    """Whether it stands in inline code."""
    code = " ".join(re.findall(r"`([^`]+)`", FENCED.sub("", page).replace("``", "")))
    return re.search(rf"(?<![\w-]){re.escape(word)}(?![\w-])", code) is not None


def keys(schema):
    """Each key's section, name and schema, and the page that should describe it."""
    pages = {section: page for page, sections in REFERENCE.items() for section in sections}
    for section, body in ({"file": schema} | schema["definitions"]).items():
        for key, described in body.get("properties", {}).items():
            yield section, key, described, PAGES[f"docs/{pages[section]}.md"]


def test_every_key_is_on_its_page(schema):
    listed = list(keys(schema))
    assert len(listed) > 100
    assert [(section, key) for section, key, _, page in listed if not is_named(key, page)] == []


def test_every_default_is_in_the_row_of_its_key(schema):
    missing = []
    for section, key, described, page in keys(schema):
        if "default" in described:
            default = json.dumps(described["default"]).strip('"')
            rows = re.findall(rf"^\|[^|\n]*`{key}`[^|\n]*\|(.*)", page, re.M)
            if not re.search(rf"(?<![\w.]){re.escape(default)}(?!\w)", " ".join(rows)):
                missing.append((section, key, default))
    assert missing == []


@pytest.fixture(scope="module")
def flags():
    """Those of each command, in both spellings."""
    listed = weir("--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
    found = {}
    for command in re.findall(r"^  (\w+)", listed, re.M):
        spellings = re.findall(r"^  (-\S+)", weir(command, "--help").stdout, re.M)
        found[command] = set(",".join(spellings).split(",")) - {"-h", "--help"}
    assert "--until" in found["replay"]
    return found


def test_every_command_and_flag_is_named(flags):
    shared = {"-c", "--config", "--encoding", "--state-dir", "--json", "-n", "--help", "--version"}
    missing = [flag for flag in shared if not is_named(flag, PAGES["docs/reference/commands.md"])]
    for command, its_flags in flags.items():
        row = re.search(rf"^\| \[?`{command}\b.*", PAGES["docs/reference/commands.md"], re.M)
        if row is None:
            missing.append(command)
        else:
            named = set(re.findall(r"`(--[\w-]+)", row[0]))
            missing += [f"{command} {flag}" for flag in (its_flags - shared) ^ (named - shared)]
    assert missing == []


def test_the_command_lines_use_real_commands_and_flags(flags):
    used = [
        (command, flag)
        for _, text in blocks("sh", "console")
        for command, rest in re.findall(r"(?m)^(?:\$ |\w+=\w+ |build/)?weir (\w+)([^|#\n]*)", text)
        for flag in ["", *re.findall(r"[ \[](--?[a-z][\w-]*)", rest)]
    ]
    assert len(used) > 50
    assert [(c, flag) for c, flag in used if c not in flags or flag not in {"", *flags[c]}] == []


def test_all_that_the_shipped_plugins_offer_is_named(tmp_path):
    (tmp_path / "weir.yaml").write_text("plugins: []")
    plugins = json.loads(weir("plugins", "-c", tmp_path / "weir.yaml", "--json").stdout)["plugins"]
    sources = {path.stem for path in (ROOT / "plugins").iterdir()}
    shipped = [each for each in plugins if Path(each["file"]).stem in sources]
    offers = [offer["name"] for plugin in shipped for offer in plugin["offers"]]
    assert "rms" in offers
    assert [name for name in offers if not is_named(name, PAGES["docs/reference/plugins.md"])] == []
