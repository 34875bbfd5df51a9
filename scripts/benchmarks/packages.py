"""Real packages to check, from PyPI, npm and Debian 12: `python -m benchmarks.packages WORK`.

They were chosen for their languages, ages and sizes, before any was checked. Thresholds are chosen
on the half named `tuning`, and figures are published from the half named `aside`.
"""

import gzip
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

HALVES = {
    "tuning": """
        pip paramiko 2.7.1
        pip sympy 1.5.1
        pip boto 2.49.0
        npm moment 2.24.0
        npm sequelize 5.21.3
        npm webpack 4.41.5
        npm chart.js 2.9.3
        apt libeigen3-dev 3.4.0-4
        apt libpoco-dev 1.11.0-3+deb12u1
        apt golang-google-grpc-dev 1.33.3-2
        apt librust-nix-dev 0.26.1-3
        apt libdbix-class-perl 0.082843-1
        apt php-doctrine-orm 2.14.1+dfsg-1
        apt lua-penlight 1.13.1-3
        apt ruby-mail 2.7.1+dfsg1-2
        apt manpages-es 4.18.1-1
        apt maint-guide-de 1.2.53
    """,
    "aside": """
        pip scapy 2.4.3
        pip networkx 2.4
        pip nibabel 3.0.0
        pip pelican 4.2.0
        npm mongoose 5.8.9
        npm leaflet 1.6.0
        npm video.js 5.20.5
        apt wx3.2-headers 3.2.2+dfsg-2
        apt libvtk9-dev 9.1.0+really9.1.0+dfsg2-5+deb12u1
        apt golang-golang-x-tools-dev 1:0.5.0+ds-1
        apt librust-tokio-dev 1.24.2-1
        apt libbio-perl-perl 1.7.8-1
        apt dokuwiki 0.0.20220731.a-2
        apt luarocks 3.8.0+dfsg1-1
        apt ruby-sequel 5.63.0-1
        apt manpages-pt-br 4.18.1-1
        apt debian-faq-fr 11.1
    """,
}


def fetch(work: Path, half: str) -> list[Path]:
    """The folder of each package of a half."""
    return fetch_listed(HALVES[half].strip().splitlines(), work / "packages" / half)


def fetch_listed(lines: Iterable[str], parent: Path) -> list[Path]:
    """A folder for each line of registry, name and version. Those missing are downloaded."""
    parent.mkdir(parents=True, exist_ok=True)
    folders = []
    for registry, name, version in map(str.split, lines):
        folders.append(folder := parent / name)
        if not folder.exists():
            with tempfile.TemporaryDirectory(dir=parent) as scratch:
                _unpack(_download(registry, name, version, Path(scratch))).rename(folder)
    return folders


def _download(registry: str, name: str, version: str, folder: Path) -> Path:
    pip = [sys.executable, "-m", "pip", "download", "--no-deps", "--use-pep517"]
    command = {
        "pip": [*pip, "--no-binary", name, f"{name}=={version}"],  # a wheel has no docs
        "npm": ["npm", "pack", "--silent", f"{name}@{version}"],
        "apt": ["apt-get", "download", f"{name}={version}"],
    }[registry]
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    [archive] = folder.iterdir()
    return archive


def _unpack(archive: Path) -> Path:
    """Without links, and with the documents that Debian compresses as plain files."""
    folder = archive.with_name("unpacked")
    if archive.suffix != ".deb":
        shutil.unpack_archive(archive, folder)
        [top] = folder.iterdir()
        return top
    subprocess.run(["dpkg-deb", "--extract", archive, folder], check=True)
    for path in list(folder.rglob("*")):
        if path.is_symlink():
            path.unlink()
        elif path.suffix == ".gz":
            path.with_suffix("").write_bytes(gzip.decompress(path.read_bytes()))
            path.unlink()
    return folder


if __name__ == "__main__":
    for each in HALVES:
        fetch(Path(sys.argv[1]), each)
