"""For the outputs whose plugins load a library of the system's."""

from pathlib import Path

import pytest
from harness import build_folder, program

needs_system_libraries = pytest.mark.skipif(
    Path(program()).name == "run-weir", reason="a sysroot has no libcurl, libmodbus or librdkafka"
)


def plugin_without(library, name):
    """The shipped plugin, looking for a library that no machine has."""
    plugin = (build_folder() / "plugins" / name).read_bytes()
    return plugin.replace(library.encode(), library.replace(".so.", ".no.").encode())
