"""Recovers a word from an MD5 digest that this script computes. hashcat has no other back end."""

import hashlib
import pathlib
import shutil
import subprocess

# Outside /usr/bin, hashcat wants its files beside it, and keeps its kernel cache there too.
program = pathlib.Path(shutil.which("hashcat")).resolve()
prefix = program.parent.parent
for path in (*prefix.glob("share/hashcat/*"), prefix / "lib/hashcat/modules"):
    if not pathlib.Path(path.name).exists():
        pathlib.Path(path.name).symlink_to(path)
shutil.copy(program, "hashcat")

word = "lanes"
digest = hashlib.md5(word.encode()).hexdigest()
options = ["-D", "1", "-m", "0", "-a", "3", "--force", "--quiet", "--potfile-disable"]
found = subprocess.check_output(["./hashcat", *options, digest, "?l" * len(word)], text=True)
assert f"{digest}:{word}" in found, found
