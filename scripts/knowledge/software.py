"""What a piece of software is like, and how a build is told the GPU."""

import re

from cpp import enumerator
from tables import Table
from vocabulary import Vocabulary

KINDS = ("framework", "extension", "program", "closed", "app", "build-system")
READERS = ("name", "torch", "tensorflow", "jax", "onnxruntime")
SHIPS = ("unlisted", "code", "source", "run-time", "closed", "python")
FLAGS = (
    "brings_runtime",
    "needs_no_cudnn",
    "index_per_variant",
    "extends",
    "pins_environment",
    "needs_nvcc",
    "optional",
)
Row = dict[str, object]


def installed(table: Table) -> Row:
    lists: Row = {key: table.texts(key) for key in ("distributions", "companions", "folders", "files", "opens")}
    flags: Row = {key: table.flag(key) for key in ("prefers_wheels", "reads_cuda_home")} | {
        "preloading": table.text("preloading")
    }
    return lists | {"reader": enumerator("Software::Reader", table.choice("reader", READERS, "name"))} | flags


def published(table: Table) -> Row:
    return {
        "ships": enumerator("Software::Ships", table.choice("ships", SHIPS, "unlisted")),
        **{key: table.texts(key) for key in ("distributions", "aliases", "rivals", "build_tools")},
        **{key: table.text(key) for key in ("index", "conda", "rebuild", "ngc_images", "own_images", "archive")},
        **{key: table.flag(key) for key in FLAGS},
    }


def software(known: Vocabulary, file: Table) -> Row:
    kind, text = file.choice("kind", KINDS), file.table("in_text")
    holds_code = kind != "build-system" and file.table("published").text("ships") != "python"
    spellings = file.texts("spellings", needed=holds_code)
    for other in known.software.declared.values():
        for spelling in spellings:
            if other is not file and spelling in other.texts("spellings"):
                file.fail(f"`{spelling}` is a spelling in {other.path} too", "spellings")
    if any(spelling != spelling.lower() for spelling in spellings) or (holds_code and not spellings):
        file.fail("`spellings` needs the names by which a text or a path calls it, in small letters", "spellings")
    if (kind == "framework") != ("installed" in file.values):
        file.fail("a framework has [installed], and nothing else does", "kind")
    return {
        "name": file.get("name", str),
        "kind": enumerator("Software::Kind", kind),
        "spellings": spellings,
        "relays": file.texts("relays"),
        "libraries": file.texts("libraries"),
        "hosts_extensions": file.flag("hosts_extensions"),
        "in_text": {
            **{key: known.traits.maybe(key, text) for key in ("used", "cpu_only")},
            **{key: known.details.maybe(key, text) for key in ("release", "cuda", "archs")},
        },
        "published": published(file.table("published")),
        "installed": installed(file.table("installed")) if kind == "framework" else None,
    }


def flags(known: Vocabulary) -> list[Row]:
    rows: list[Row] = []
    for row in known.rows("flags"):
        pieces = {key: row.text(key) for key in ("start", "each", "last")}
        for name in re.findall(r"\{([^}]*)\}", "".join(pieces.values())):
            row.one_of(name, ("sm", "cc", "generation"), "spelling of an architecture")
        rows.append({"name": row.get("name", str), **pieces})
    return rows


def rebuilds(known: Vocabulary) -> list[Row]:
    names = [row.text("name") for row in known.rows("flags")]
    return [
        {
            "when": known.condition(row),
            "flags": row.choice("flags", names),
            "place": row.get("place", str),
            **{key: row.text(key) for key in ("prefix", "variable")},
        }
        for row in sorted(known.rows("rebuild"), key=lambda row: row.get("rank", int, 0))
    ]
