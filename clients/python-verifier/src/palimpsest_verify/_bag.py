"""The BagIt bag (RFC 8493), and the signed list of its files."""

import re
from collections.abc import Iterable
from dataclasses import replace

from ._files import File, Listing
from ._findings import Damage, Findings, reading
from ._notes import Note

DECLARATION, INFO, SIGNATURE = "bagit.txt", "bag-info.txt", "signature.txt"
MANIFEST, TAG_MANIFEST = "manifest-sha256.txt", "tagmanifest-sha256.txt"
BAGIT_FILES = (DECLARATION, INFO, MANIFEST, TAG_MANIFEST)
TAG_FILES = {*BAGIT_FILES, SIGNATURE, "README.txt"}
FORMATS = (1, 2)


def _is_from_macos(path: str, paths: list[str]) -> bool:
    """The Finder leaves a `.DS_Store` in a folder that it shows, and zips the attributes of X as `._X`."""
    folder, slash, name = path.rpartition("/")
    owner = f"{folder}{slash}{name.removeprefix('._')}/".removeprefix("__MACOSX/")
    return name == ".DS_Store" or (name.startswith("._") and any(f"{p}/".startswith(owner) for p in paths))


def _find_root(paths: list[str]) -> str:
    held = set(paths)
    folders = dict.fromkeys(["", *(path[: path.rfind("/") + 1] for path in paths)])
    marks = {folder: sum(folder + name in held for name in BAGIT_FILES) for folder in folders}
    root = max(marks, key=lambda folder: marks[folder])
    if not marks[root]:
        raise Damage("file-missing", f"This is not a packet: it has no {DECLARATION}.", DECLARATION)
    return root


def unsupported(what: str, file: str) -> Damage:
    message = f"{what} is of a later release. That is no sign of tampering: use a newer verifier."
    return Damage("version-unsupported", message, file)


class Bag:
    def __init__(self, listing: Listing, findings: Findings) -> None:
        paths = list(listing.files)
        root = _find_root(paths)
        self._findings = findings
        self.files: dict[str, File] = {}
        self.passed_over: list[str] = []
        for path, file in listing.files.items():
            if _is_from_macos(path, paths):
                self.passed_over.append(path)
            elif path.startswith(root):
                self.files[path.removeprefix(root)] = replace(file, path=path.removeprefix(root))
            else:
                findings.add("file-unexpected", f"{path} lies outside the bag.", path)
        for folder in listing.folders:
            if not any(path.startswith(f"{folder}/") for path in paths):
                findings.add("file-unexpected", f"The empty folder {folder} is no part of the bag.", folder)

    def __getitem__(self, path: str) -> File:
        if path not in self.files:
            raise Damage("file-missing", f"{path} is missing.", path)
        return self.files[path]

    def format(self) -> int:
        with reading(SIGNATURE):
            [version] = re.findall(r"\Apalimpsest/packet/v([1-9][0-9]{0,8})\n", self[SIGNATURE].text())
        if int(version) not in FORMATS:
            raise unsupported(f"The packet's format, {version},", SIGNATURE)
        return int(version)

    def check_signed_list(self) -> Note:
        """Returns the note that lists the files. Who signed it is not checked here."""
        with reading(SIGNATURE):
            note = Note.parse(self[SIGNATURE].text())
            if len(note.signatures) != 1:
                raise ValueError("it must have one signature")
            self._check_list(SIGNATURE, note.lines[1:], self.files.keys() - {SIGNATURE})
        return note

    def check_bagit(self) -> None:
        payload = [path for path in self.files if path.startswith("data/")]
        for name, needed in ((MANIFEST, payload), (TAG_MANIFEST, [])):
            with self._findings.step(), reading(name):
                self._check_list(name, self[name].text().splitlines(), needed)
        with reading(DECLARATION):
            declared = self[DECLARATION].text().splitlines()
        if declared != ["BagIt-Version: 1.0", "Tag-File-Character-Encoding: UTF-8"]:
            raise Damage("bag-invalid", f"{DECLARATION} does not declare BagIt 1.0 in UTF-8.", DECLARATION)
        actual = f"{sum(self[path].size for path in payload)}.{len(payload)}"
        with reading(INFO):
            stated = re.findall(r"(?im)^Payload-Oxum:[ \t](\S*)", self[INFO].text())
        if any(each != actual for each in stated):
            raise Damage("bag-invalid", f"{INFO} misstates the payload's bytes and files, {actual}.", INFO)

    def _check_list(self, name: str, lines: list[str], needed: Iterable[str]) -> None:
        listed = {path: digest.lower() for digest, path in (line.split(None, 1) for line in lines)}
        if len(listed) < len(lines) or not all(
            re.fullmatch("[0-9a-f]{64}", each) for each in listed.values()
        ):
            raise ValueError("it lists a file twice, or has a line without a digest")
        for path in sorted(set(needed) - listed.keys()):
            self._findings.add("file-unexpected", f"{path} is not listed in {name}.", path)
        for path, digest in listed.items():
            with self._findings.step():
                if self[path].digest != digest:
                    raise Damage("file-changed", f"{path} does not match its digest in {name}.", path)
