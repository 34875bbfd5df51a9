"""Gives each file of a dataset its place in a folder of outputs."""

import os
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple, TypeGuard

from lmkit.models.datasets.receipts import Receipts, digest, file_digest
from lmkit.runtime import files
from lmkit.runtime.errors import LmkitError
from lmkit.runtime.files import Location
from lmkit.text.corpus import remote, sources


class Shard(NamedTuple):
    location: Location
    folder: Path
    name: str  # of its output, within the folder

    @property
    def output(self) -> Path:
        return self.folder / self.name

    def origin(self) -> str:
        """A digest of where it is, which stays the same if it is moved along with the folder."""
        if sources.is_url(self.location):
            return digest("/".join(_parts(self.location)))
        way = os.path.relpath(files.expand(self.location).parent.resolve(), self.folder.resolve())
        return digest(Path(way).as_posix())

    def contents(self) -> str:
        """A digest that changes when it does."""
        if sources.is_url(self.location):
            return digest(remote.version(str(self.location)))
        return file_digest(files.expand(self.location))


def is_folder(output: Any) -> TypeGuard[Location]:
    """Whether it is one, or is to be one."""
    if not sources.is_location(output):
        return False
    return str(output).endswith(("/", os.sep)) or os.path.isdir(files.expand(output))  # noqa: PTH112 (pathlib's raises for long names)


def find_shards(dataset: Location, found: list[Location], folder: Path) -> list[Shard]:
    """The files that were found for a dataset, but for the outputs of an earlier run."""
    shards = [Shard(each, folder, _name(dataset, each)) for each in found]
    outputs = {shard.output.resolve(): shard for shard in shards}
    if len(outputs) < len(shards):
        raise LmkitError(f"two files of {dataset} would have one output; score them apart")
    receipts, root = Receipts(folder), folder.resolve()

    def is_output(shard: Shard) -> bool:
        if sources.is_url(shard.location):
            return False
        path = files.expand(shard.location).resolve()
        if outputs.get(path) is shard:
            raise LmkitError(f"cannot write {shard.output}: it is the input; name another folder")
        return path in outputs or (
            path.is_relative_to(root) and receipts.has(path.relative_to(root).as_posix())
        )

    return [shard for shard in shards if not is_output(shard)]


def _name(dataset: Location, location: Location) -> str:
    """Its path from the dataset's folder, or from the first wildcard of a pattern.

    That does not depend on which other files there are, so it stays as a crawl grows.
    """
    parts = _parts(location)
    pattern = _parts(dataset)
    name = parts[max(at for at in range(len(parts) or 1) if parts[:at] == pattern[:at]) :]
    is_file = sources.is_url(location) or files.expand(location).is_file()
    if not name or ".." in name or not is_file or sources.is_archive(location):
        raise LmkitError(
            f"{files.describe(location)} is no shard: a folder takes no archive, pipe or "
            "pattern with .. after a wildcard; name a file for the output"
        )
    return PurePosixPath(*name).as_posix()


def _parts(location: Location) -> tuple[str, ...]:
    if not sources.is_url(location):
        return files.expand(location).parts
    path = str(location).partition("::")[0].partition("://")[2].partition("?")[0]
    return PurePosixPath(path.lstrip("/")).parts
