"""Each folder includes only the layers below its own, and those below the flags never print."""

import re

import pytest
from harness import SOURCE

# From the bottom. Folders in one string are side by side, and know nothing of each other.
LAYERS = [
    "libevents libsample",
    "daemon",
    "tools/cli",
    "tools/debuginfo",
    "tools/profile",
    "tools/query",
    "tools/select",
    "tools/control",
    "tools/formats tools/push",
    "tools/views",
    "tools/oprofile",
    "tools/commands",
]
HEIGHTS = {folder: height for height, layer in enumerate(LAYERS) for folder in layer.split()}
# The model and the store use tools/cli only to word numbers.
QUIET = ["tools/profile", "tools/query"]


def sources(folder):
    paths = sorted((SOURCE / folder).rglob("*.[ch]"))
    assert paths
    return [(str(path.relative_to(SOURCE)), path.read_text()) for path in paths]


def includes(folder):
    return [
        (path, header)
        for path, text in sources(folder)
        for header in re.findall(r'^#include ["<](.*)[">]', text, re.M)
    ]


def layer_of(path):
    return next((folder for folder in HEIGHTS if path.startswith(f"{folder}/")), None)


def test_every_folder_of_tools_has_a_layer():
    assert [path for path, _ in sources("tools") if not layer_of(path)] == []


@pytest.mark.parametrize("folder", HEIGHTS)
def test_folder_includes_only_lower_layers(folder):
    assert [
        (path, header)
        for path, header in includes(folder)
        if layer_of(header) not in (None, folder) and HEIGHTS[layer_of(header)] >= HEIGHTS[folder]
    ] == []


@pytest.mark.parametrize("folder", QUIET)
def test_model_and_store_have_no_flags_and_neither_print_nor_exit(folder):
    headers = {header for _, header in includes(folder)}
    assert {header for header in headers if re.match("tools/cli/|daemon/|popt", header)} <= {
        "tools/cli/amount.h"
    }
    loud = r"\b(stdout|stderr|printf|puts|perror|g_print|g_printerr|g_warning|exit)\b[(,)]"
    assert [path for path, text in sources(folder) if re.search(loud, text)] == []


def test_model_opens_no_sample_files():
    headers = {header for _, header in includes("tools/profile")}
    stored = {header.split("/")[-1] for header in headers if header.startswith("libsample/store/")}
    assert stored <= {"header.h", "memory_events.h", "reasons.h", "tables.h"}
