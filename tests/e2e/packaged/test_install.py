"""Weir outside the checkout: from the package and tarball for WEIR_ARCH, and from a clone."""

import json
import os
import re
from pathlib import Path

import pytest
from harness import ROOT
from packages import VERSION, package, run
from pipelines import FREEZERS, check_round_trip

ARCH = os.environ["WEIR_ARCH"]
IS_NATIVE = run("dpkg", "--print-architecture").strip() == ARCH
EMULATOR = {"amd64": "qemu-x86_64", "arm64": "qemu-aarch64", "armhf": "qemu-arm"}[ARCH]
EXAMPLE = "share/doc/weir/examples/vibration.yaml"  # It needs two plugins.

native = pytest.mark.skipif(not IS_NATIVE, reason="needs this machine's own architecture")
debians = pytest.mark.parametrize("suite", ["bookworm", "trixie"])


def check_prefix(prefix):
    assert "1 passed" in run(prefix / "bin/weir", "test", "-c", prefix / EXAMPLE, cwd="/")
    for path, words in {
        "man/man1/weir.1": "man",
        "bash-completion/completions/weir": "completion bash",
        "zsh/site-functions/_weir": "completion zsh",
        "weir/weir.schema.json": "schema",
    }.items():
        assert (prefix / "share" / path).read_text() == run(prefix / "bin/weir", *words.split())


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    root = tmp_path_factory.mktemp("unpacked")
    run("dpkg-deb", "--extract", package(ARCH), root)
    return root


def test_the_package_is_small_and_whole(unpacked):
    assert package(ARCH).stat().st_size <= 3 * 2**20
    plugins = [f"lib/weir/plugins/{each.stem}.so" for each in ROOT.glob("plugins/*.cpp")]
    for path in [
        *plugins,
        "include/weir/plugin.h",
        "lib/cmake/Weir/WeirConfig.cmake",
        "share/man/man1/weir.1.gz",
        "share/bash-completion/completions/weir",
        "share/zsh/vendor-completions/_weir",
    ]:
        assert (unpacked / "usr" / path).stat().st_size > 0
    schema = re.search(r"\$schema=/(\S+)", (unpacked / "usr/share/weir/weir.yaml").read_text())[1]
    assert "pipelines" in json.loads((unpacked / schema).read_text())["properties"]


def test_each_linked_library_has_its_notice(unpacked):
    notices = (unpacked / "usr/share/doc/weir/copyright").read_text()
    named = " ".join(re.findall(r"^======== (\S+)", notices, re.M)).replace(".", "")
    wanted = (ROOT / "cmake/dependencies.cmake").read_text()
    found = re.findall(r"(?:find_package|pkg_check_modules)\(([-\w]+)", wanted)
    libraries = {name.lower() for name in found} - {"openssl", "zstd", "threads", "pkgconfig"}
    assert libraries and [name for name in libraries if name not in named] == []


@native
@debians
def test_it_installs_on_a_bare_debian(suite, tmp_path):
    hooks = [
        f'chroot "$1" weir test -c /usr/{EXAMPLE}',
        'chroot "$1" runuser -u weir -- weir check',
        'chroot "$1" dpkg --purge weir',
    ]
    options = ["--variant=apt", "--format=null", f"--include={package(ARCH)}"]
    options += ["--hook-dir=/usr/share/mmdebstrap/hooks/file-mirror-automount"]
    options += [f"--customize-hook={hook} >>{tmp_path}/said" for hook in hooks]
    run("mmdebstrap", *options, suite, "-")
    assert "1 passed" in (tmp_path / "said").read_text()


@pytest.mark.skipif(IS_NATIVE, reason="the package is really installed")
@debians
def test_it_runs_on_the_libraries_that_apt_picks(suite, tmp_path):
    """A foreign package's scripts cannot run, so it is only unpacked with its dependencies."""
    options = ["--skip=check/qemu", "--variant=extract", f"--architectures={ARCH}"]
    options += [f'--setup-hook=install -D "{package(ARCH)}" "$1{package(ARCH)}"']
    root = tmp_path / "root"
    run("mmdebstrap", *options, f"--include={package(ARCH)}", suite, root)
    if not (root / "lib").exists():
        (root / "lib").symlink_to("usr/lib")
    weir = [EMULATOR, "-L", root, root / "usr/bin/weir"]
    assert "1 passed" in run(*weir, "test", "-c", root / "usr" / EXAMPLE)


@native
def test_the_packaged_daemon_alerts_and_idles_small(
    unpacked, broker, client, make_weir, monkeypatch
):
    monkeypatch.setenv("WEIR", str(unpacked / "usr/bin/weir"))
    weir = make_weir(FREEZERS, main=broker)
    check_round_trip(client)
    status = Path(f"/proc/{weir.process.pid}/status").read_text()
    assert int(re.search(r"VmRSS:\s*(\d+) kB", status)[1]) <= 12 * 1024


@native
def test_the_tarball_runs_where_it_is_unpacked(tmp_path):
    run("tar", "-xf", package(ARCH, "tar.gz"), "-C", tmp_path)
    check_prefix(tmp_path / f"weir_{VERSION}_{ARCH}/usr")


@native
def test_a_clone_builds_and_installs(tmp_path):
    """Takes what is committed. It is not optimised, which would take three times as long."""
    clone, root = tmp_path / "clone", tmp_path / "root"
    run("git", "clone", ROOT.as_uri(), clone)
    env = os.environ | {"CCACHE_BASEDIR": str(clone), "DESTDIR": str(root)}
    options = ["-DCMAKE_BUILD_TYPE=Debug", "-DCMAKE_UNITY_BUILD=ON", "-DWEIR_WERROR=ON"]
    options += ["-DWEIR_TESTS=OFF", "-DCMAKE_CXX_COMPILER_LAUNCHER=ccache"]
    run("cmake", "-G", "Ninja", "-B", "build/debug", *options, cwd=clone, env=env)
    run("cmake", "--build", "build/debug", cwd=clone, env=env)
    run("cmake", "--install", "build/debug", cwd=clone, env=env)
    configuration = root / "etc/weir/weir.yaml"
    assert configuration.read_text() == (clone / "config/weir.yaml").read_text()
    configuration.write_text("# Mine.")
    run("cmake", "--install", "build/debug", cwd=clone, env=env)
    assert configuration.read_text() == "# Mine."
    clone.rename(tmp_path / "gone")
    check_prefix(root / "usr/local")
