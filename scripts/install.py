"""Install agentmem in a permanent environment of its own, then run `agentmem install`.

Uses uv or pipx if there is one, and otherwise a venv. Run it again to upgrade.
Every other argument, such as --yes or an agent's name, goes to `agentmem install`.
"""

import argparse
import os
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

PACKAGE = "agentmem-cli"
PROGRAM = "agentmem.exe" if os.name == "nt" else "agentmem"
# Packages of the `semantic` extra that need a compiler and many minutes if they have no wheel.
WHEELS_ONLY = ("numpy", "onnxruntime", "tokenizers")


class Failed(Exception):
    """An install step failed. The message is what the command printed."""


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)  # stdout is for `agentmem install --json`


def run(*words: object) -> str:
    try:
        done = subprocess.run(
            [str(word) for word in words],
            env={**os.environ, "UV_COMPILE_BYTECODE": "1"},  # pip does so by itself
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
        )
    except OSError as error:
        raise Failed(str(error)) from None
    if done.returncode != 0:
        raise Failed("\n".join((done.stdout + done.stderr).strip().splitlines()[-15:]))
    return done.stdout.strip()


class Uv:
    name = "uv"

    def has_it(self) -> bool:
        return Path(run("uv", "tool", "dir"), PACKAGE).is_dir()

    def install(self, requirement: str) -> Path:
        no_build = (f"--no-build-package={name}" for name in WHEELS_ONLY)
        again = f"--reinstall-package={PACKAGE}"  # a checkout changes without a new version
        run("uv", "tool", "install", f"--python={sys.executable}", again, *no_build, requirement)
        return Path(run("uv", "tool", "dir", "--bin"), PROGRAM)


class Pipx:
    name = "pipx"

    def has_it(self) -> bool:
        return Path(run("pipx", "environment", "--value", "PIPX_LOCAL_VENVS"), PACKAGE).is_dir()

    def install(self, requirement: str) -> Path:
        how = "--force" if self.has_it() else f"--python={sys.executable}"
        wheels = " ".join(f"--only-binary={name}" for name in WHEELS_ONLY)
        run("pipx", "install", how, f"--pip-args={wheels}", requirement)
        return Path(run("pipx", "environment", "--value", "PIPX_BIN_DIR"), PROGRAM)


class Venv:
    name = "a venv"

    def __init__(self) -> None:
        data = os.environ.get("LOCALAPPDATA" if os.name == "nt" else "XDG_DATA_HOME")
        self.folder = Path(data or Path.home() / ".local" / "share", "agentmem", "venv")
        self.scripts = self.folder / ("Scripts" if os.name == "nt" else "bin")

    def has_it(self) -> bool:
        return (self.scripts / PROGRAM).exists()

    def install(self, requirement: str) -> Path:
        upgrading, pip = self.has_it(), self._pip()
        run(*pip, "install", f"--only-binary={','.join(WHEELS_ONLY)}", requirement)
        if upgrading:  # pip skips new code that has the old version
            run(*pip, "install", "--force-reinstall", "--no-deps", requirement)
        return self._link()

    def _pip(self) -> list[object]:
        python = self.scripts / "python"
        try:
            run(python, "-I", "-m", "pip", "--version")
        except Failed:  # there is none yet, or its Python has been removed
            try:
                run(sys.executable, "-I", "-m", "venv", "--clear", self.folder)
            except Failed as error:
                hint = "On Debian and Ubuntu, run `sudo apt install python3-venv` first."
                raise Failed(f"{error}\n{hint}") from None
            with suppress(Failed):  # an old pip writes a launcher that is slower to start
                run(python, "-I", "-m", "pip", "install", "--upgrade", "pip")
        return [python, "-I", "-m", "pip"]

    def _link(self) -> Path:
        """Put the command where uv and pipx would, but never over someone else's."""
        script, link = self.scripts / PROGRAM, Path.home() / ".local" / "bin" / PROGRAM
        if os.name == "nt":
            return script
        if not os.path.lexists(link):
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(script)
        return link if link.exists() and link.samefile(script) else script


Installer = Uv | Pipx | Venv


def installers() -> list[Installer]:
    """Prefer the installer that already has agentmem, so that the wired path does not move."""
    usable: list[Installer] = []
    for installer in (Uv(), Pipx(), Venv()):
        try:
            if installer.has_it():
                return [installer]
        except Failed:
            continue
        usable.append(installer)
    return usable


def install(source: str) -> Path:
    url = source if "://" in source else Path(source).resolve().as_uri()
    url = url.replace("git+file:///", "git+file://localhost/")  # older pips insist on a host
    for installer in installers():
        for extra, words in (("[semantic]", ""), ("", ", without recall by meaning")):
            say(f"Installing agentmem with {installer.name}{words}. This can take a minute.")
            try:
                return installer.install(f"{PACKAGE}{extra} @ {url}")
            except Failed as error:
                said = str(error)
        say(said)
    sys.exit("error: agentmem could not be installed. No agent's config was touched.")


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="scripts/install",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument(
        "--from",
        dest="source",
        default=str(Path(__file__).resolve().parents[1]),
        help="a wheel, a folder or a git+ URL to install instead of this checkout",
    )
    options, passed_on = parser.parse_known_args()
    if "://" not in options.source and not Path(options.source).exists():
        parser.error(f"--from {options.source} does not exist")

    program = install(options.source)
    say(f"Installed {program}\n")
    # Ctrl-C reaches agentmem too, which finishes what it is writing. `call` would kill it first.
    signal.signal(signal.SIGINT, lambda *_: None)
    code = subprocess.call([program, "install", *passed_on])
    found = shutil.which(PROGRAM)
    if not (found and program.samefile(found)):
        say(f"\nTo type `agentmem`, put {program.parent} first on your PATH.")
    return code


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
