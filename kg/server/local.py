"""Starts and stops the Neo4j in KG_HOME."""

import logging
import os
import re
import secrets
import shutil
import subprocess
import time
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

import psutil

from kg.errors import KgError
from kg.home import exclusive, home
from kg.server.config import USUAL_PORTS, Ports, free_ports, write_config
from kg.server.java import java_command, java_environment
from kg.server.process import ProcessFile, Running

log = logging.getLogger(__name__)

_START_SECONDS = 300
_STOP_SECONDS = 120
_POLL_SECONDS = 0.2


class LocalServer:
    """Neo4j Community in a folder of its own. It outlives the command that starts it.

    While a restore is under way, `earlier_data` holds what `data` held before.
    """

    def __init__(self) -> None:
        self.folder = home() / "neo4j"
        self.password_file = self.folder / "password"
        self.data, self.earlier_data = self.folder / "data", self.folder / "data.earlier"
        self._process = ProcessFile(self.folder)
        self._console = self.folder / "logs" / "console.log"
        self._first_start = self.folder / "first-start"

    def password(self) -> str:
        return self.password_file.read_text(encoding="utf-8").strip()

    def running(self) -> Running | None:
        return self._process.running()

    def has_started(self) -> bool:
        """Whether it has ever come up."""
        return (self.data / "databases").exists() and not self._first_start.exists()

    def held(self) -> AbstractContextManager[None]:
        """Keeps other kg processes from starting or stopping it."""
        self.folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        return exclusive(self.folder / "server.lock", "starting or stopping Neo4j")

    def start(self) -> Running:
        """Install and start the server unless it is running, and wait until it is ready."""
        with self.held():
            self.undo_restore()
            return self.start_as_it_is()

    def start_as_it_is(self) -> Running:
        """The caller has it `held`."""
        last = self._process.last()
        server = self.running() or self._launch(USUAL_PORTS, last.ports if last else USUAL_PORTS)
        if server.ready:
            return server
        ready = self._wait_until_ready()
        if not ready and "already in use" in _text(self._console):
            # Another program took a port in the seconds that Java needs to start.
            server = self._launch()
            ready = self._wait_until_ready()
        if not ready:
            raise KgError(f"Neo4j did not start. {_cause(self._console)}")
        self._first_start.unlink(missing_ok=True)
        return self._process.write(replace(server, ready=True))

    def stop(self) -> bool:
        """Shut the server down cleanly. Returns whether it was running."""
        if self.running() is None:
            return False
        with self.held():
            if server := self.running():
                log.info("Stopping Neo4j")
                psutil.Process(server.pid).terminate()
            deadline = time.monotonic() + _STOP_SECONDS
            while self.running():
                if time.monotonic() > deadline:
                    raise KgError(f"Neo4j is still shutting down. See {self._console}.")
                time.sleep(_POLL_SECONDS)
        return True

    def undo_restore(self) -> None:
        """If a restore did not finish, put back the graph from before it."""
        if self.earlier_data.exists():
            log.info("A restore did not finish: putting the earlier graph back")
            self.stop()
            shutil.rmtree(self.data, ignore_errors=True)
            self.earlier_data.rename(self.data)

    def admin(self, failure: str, *arguments: str, given: BinaryIO | None = None) -> None:
        """Run neo4j-admin, with `given` as its input. `failure` starts the message if it fails."""
        output = self._console.with_name("admin.log")
        command = java_command(self.folder, self._jars, "org.neo4j.cli.AdminTool", *arguments)
        with output.open("wb") as file:
            result = subprocess.run(
                command,
                env=java_environment(self.folder),
                stdin=given or subprocess.DEVNULL,
                stdout=file,
                stderr=file,
            )
        if result.returncode:
            raise KgError(f"{failure} {_cause(output)}")

    @cached_property
    def _jars(self) -> list[Path]:
        from kg.server.browser import with_own_browser  # slow to import, and rarely needed
        from kg.server.jars import install, locked_jars

        return with_own_browser(self.folder, install(locked_jars()))

    def _launch(self, *preferred: Ports) -> Running:
        jars = self._jars
        log.info("Starting Neo4j")
        for name in ("conf", "import", "logs", "web"):
            (self.folder / name).mkdir(exist_ok=True)
        ports = free_ports(*preferred)
        write_config(self.folder, ports)
        self._prepare_data()
        command = java_command(self.folder, jars, *self._process.arguments)
        command += [f"--config-dir={self.folder / 'conf'}", "--console-mode"]
        self._process.write(Running(0, ports))
        with self._console.open("wb") as console:
            process = subprocess.Popen(
                command,
                cwd=self.folder,
                env=java_environment(self.folder),
                stdin=subprocess.DEVNULL,
                stdout=console,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
        return self._process.write(Running(process.pid, ports))

    def _prepare_data(self) -> None:
        """A first start that never came up has left half a store, in which no one wrote."""
        if self._first_start.exists() and not self._came_up():
            shutil.rmtree(self.data, ignore_errors=True)
        self._first_start.unlink(missing_ok=True)
        if not (self.data / "databases").exists():
            self._console.write_bytes(b"")
            self._first_start.touch()
            if not self.password_file.exists():
                self._create_password()
            # The tool reads the password from the file, so it is never in the process list.
            password = f"@{self.password_file}"
            self.admin("Cannot set Neo4j's password.", "dbms", "set-initial-password", password)
        elif not self.password_file.exists():
            raise KgError(
                f"{self.password_file} is missing, and the database already has a password. "
                "Restore the file, or write the password into it."
            )

    def _create_password(self) -> None:
        pending = self.password_file.with_suffix(".new")
        pending.unlink(missing_ok=True)
        descriptor = os.open(pending, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
        with os.fdopen(descriptor, "w", encoding="utf-8") as file:
            file.write(secrets.token_hex(16) + "\n")
        pending.rename(self.password_file)

    def _wait_until_ready(self) -> bool:
        deadline = time.monotonic() + _START_SECONDS
        while not self._came_up():
            time.sleep(_POLL_SECONDS)
            if self.running() is None or time.monotonic() > deadline:
                return False
        return True

    def _came_up(self) -> bool:
        """Its log tells, where a port might be someone else's."""
        return " Started." in _text(self._console)


def _text(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace")


def _cause(output: Path) -> str:
    lines = _text(output).splitlines()
    faults = [line for line in lines if re.search("error|failed|exception", line, re.IGNORECASE)]
    said = f"It says: {faults[0].strip()[:300]}" if faults else "Run the command again."
    return f"{said} See {output}."
