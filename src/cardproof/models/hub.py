"""Downloads the files of one revision of a model from the hub."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import huggingface_hub
from huggingface_hub import errors
from tqdm import tqdm  # type: ignore[import-untyped]

from cardproof.core import progress
from cardproof.core.errors import CardproofError, InputError
from cardproof.models import convert
from cardproof.models.source import needed_files

# Our own limit on the first request, so that a dead network is reported quickly.
_ANSWER_SECONDS = 15


def download(name: str, into: Path) -> tuple[Path, str]:
    """Returns the folder with the model's files, and its commit."""
    with _explained(name):
        return _download(name, into)


def download_files(name: str, repository: str, files: Sequence[str], into: Path) -> str:
    """For a model that is a few files of a larger repository. Returns the commit."""
    with _explained(name), progress.task(f"Downloading {name}", None, "bytes") as task:
        info = huggingface_hub.model_info(repository, timeout=_ANSWER_SECONDS)
        if not set(files) <= {file.rfilename for file in info.siblings or ()}:
            raise InputError(f"{repository} on the hub has no '{name}'. Check the name against its list.")
        for file in files:
            huggingface_hub.hf_hub_download(repository, file, revision=info.sha, local_dir=into, tqdm_class=_bar(task))
        return str(info.sha)


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except CardproofError:
        raise
    except Exception as error:  # The hub's client raises its HTTP library's errors, and that library varies.
        if isinstance(error, OSError) and error.errno:
            raise  # The disk, not the hub.
        raise InputError(f"Cannot download the model '{name}': {_cause_and_fix(error)}") from error


def _download(name: str, into: Path) -> tuple[Path, str]:
    repository, _, wanted = name.partition("@")
    info = huggingface_hub.model_info(repository, revision=wanted or None, timeout=_ANSWER_SECONDS, files_metadata=True)
    revision = str(info.sha)
    listed = {file.rfilename: file.size for file in info.siblings or ()}
    files = needed_files(name, listed)
    into /= revision  # An interrupted try may have left the files of an older one.

    def size(file: str) -> int:
        url = huggingface_hub.hf_hub_url(repository, file, revision=revision)
        return listed[file] or huggingface_hub.get_hf_file_metadata(url).size or 0

    def get(file: str, task: progress.Task | None = None) -> None:
        huggingface_hub.hf_hub_download(repository, file, revision=revision, local_dir=into, tqdm_class=_bar(task))

    get("config.json")
    convert.check_supported(name, into, files)  # Before gigabytes of weights that we could not use.
    sizes = {file: size(file) for file in files if file != "config.json"}
    with progress.task(f"Downloading {name}", sum(sizes.values()), "bytes") as task:
        for file, length in sizes.items():
            share = _Share(task, length)
            get(file, share)
            share.advance(length)  # What an earlier try had already fetched.
    return into, revision


class _Share:
    """One file's part of the whole download. It never counts more than the file's size."""

    def __init__(self, whole: progress.Task, size: int) -> None:
        self._whole, self._left = whole, size

    def advance(self, steps: int = 1, detail: str | None = None) -> None:
        steps = min(steps, self._left)
        self._left -= steps
        self._whole.advance(steps, detail)


def _bar(task: progress.Task | None) -> Any:
    """The hub's client reports to a tqdm class. This one draws nothing and passes the bytes on."""

    class Bar(tqdm):  # type: ignore[misc]
        def __init__(self, *_: Any, **__: Any) -> None:
            super().__init__(disable=True)

        def update(self, n: float | None = 1) -> None:
            if task:
                task.advance(int(n or 0))

    return Bar


def _cause_and_fix(error: Exception) -> str:
    status = getattr(getattr(error, "response", None), "status_code", None)
    if isinstance(error, errors.OfflineModeIsEnabled):
        return "it is not in the cache, and HF_HUB_OFFLINE is set. Run `cardproof models download` with a network."
    if isinstance(error, errors.GatedRepoError):
        return "it is gated. Accept its terms on the hub, then set HF_TOKEN."
    if isinstance(error, errors.RevisionNotFoundError):
        return "it has no such revision. Check the part after '@'."
    if isinstance(error, errors.HFValidationError) or status in (401, 403, 404):
        return "there is no such folder, and the hub has no such model. Check the name; if it is private, set HF_TOKEN."
    cause = f"answered with status {status}" if status else f"did not answer ({type(error).__name__})"
    hub = "the hub at HF_ENDPOINT" if os.environ.get("HF_ENDPOINT") else "huggingface.co"
    return f"{hub} {cause}. Check the network and any proxy and try again, or give a folder that holds the model."
