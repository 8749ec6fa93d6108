"""Starts, finds and stops the Neo4j in KG_HOME."""

import json
import logging
import os
import secrets
import subprocess
import time
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import psutil

from kg.errors import KgError
from kg.home import exclusive, home
from kg.server.config import ANY_PORTS, HOST, USUAL_PORTS, Ports, free_ports, write_config
from kg.server.java import java_command, java_environment

log = logging.getLogger(__name__)

USERNAME = "neo4j"
_START_SECONDS = 300
_STOP_SECONDS = 120
_POLL_SECONDS = 0.2


@dataclass(frozen=True)
class Running:
    """A server process and where it listens."""

    pid: int
    ports: Ports
    ready: bool = False

    @property
    def uri(self) -> str:
        return f"bolt://{HOST}:{self.ports.bolt}"

    @property
    def browser(self) -> str:
        return f"http://{HOST}:{self.ports.http}/browser/?dbms=bolt://{USERNAME}@{HOST}:{self.ports.bolt}"


class LocalServer:
    """Neo4j Community in a folder of its own. It outlives the command that starts it."""

    def __init__(self) -> None:
        self.folder = home() / "neo4j"
        self.password_file = self.folder / "password"
        self._process_file = self.folder / "process.json"
        self._console = self.folder / "logs" / "console.log"
        self._home_argument = f"--home-dir={self.folder}"

    def password(self) -> str:
        return self.password_file.read_text(encoding="utf-8").strip()

    def running(self) -> Running | None:
        """The live server, if any. A recorded pid that is now another program's does not count."""
        try:
            record = json.loads(self._process_file.read_text(encoding="utf-8"))
            if self._home_argument in psutil.Process(record["pid"]).cmdline():
                return Running(record["pid"], Ports(**record["ports"]), record["ready"])
        except (FileNotFoundError, ValueError, psutil.Error):
            pass
        return None

    def start(self) -> Running:
        """Install and start the server unless it is running, and wait until it is ready."""
        self.folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        with exclusive(self.folder / "server.lock", "starting or stopping Neo4j"):
            server = self.running() or self._launch(USUAL_PORTS)
            if server.ready:
                return server
            ready = self._wait_until_ready()
            if not ready and "already in use" in self._console_text():
                # Another program took a port in the seconds that Java needs to start.
                server = self._launch(ANY_PORTS)
                ready = self._wait_until_ready()
            if not ready:
                raise KgError(f"Neo4j did not start. {self._cause()}See {self._console}.")
            return self._record(replace(server, ready=True))

    def stop(self) -> bool:
        """Shut the server down cleanly. Returns whether it was running."""
        if self.running() is None:
            return False
        with exclusive(self.folder / "server.lock", "starting or stopping Neo4j"):
            if server := self.running():
                log.info("Stopping Neo4j")
                psutil.Process(server.pid).terminate()
            deadline = time.monotonic() + _STOP_SECONDS
            while self.running():
                if time.monotonic() > deadline:
                    raise KgError(f"Neo4j is still shutting down. See {self._console}.")
                time.sleep(_POLL_SECONDS)
        return True

    def _launch(self, preferred: Ports) -> Running:
        from kg.server.jars import install, locked_jars  # slow to import, and rarely needed

        jars = install(locked_jars())
        log.info("Starting Neo4j")
        for name in ("conf", "import", "logs", "web"):
            (self.folder / name).mkdir(exist_ok=True)
        ports = free_ports(preferred)
        write_config(self.folder, ports)
        if not self.password_file.exists():
            self._create_password(jars)
        command = java_command(self.folder, jars, "org.neo4j.server.CommunityEntryPoint")
        command += [self._home_argument, f"--config-dir={self.folder / 'conf'}", "--console-mode"]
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
        return self._record(Running(process.pid, ports))

    def _record(self, server: Running) -> Running:
        pending = self._process_file.with_suffix(".new")
        pending.write_text(json.dumps(asdict(server)), encoding="utf-8")
        pending.replace(self._process_file)
        return server

    def _create_password(self, jars: list[Path]) -> None:
        if (self.folder / "data" / "databases" / "system").exists():
            raise KgError(
                f"{self.password_file} is missing, and the database already has a password. "
                "Restore the file, or write the password into it."
            )
        # The admin tool reads the password from the file, so it is never in the process list.
        # The file takes its real name only once the server will accept what it holds.
        pending = self.password_file.with_suffix(".new")
        pending.unlink(missing_ok=True)
        descriptor = os.open(pending, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
        with os.fdopen(descriptor, "w", encoding="utf-8") as file:
            file.write(secrets.token_hex(16) + "\n")
        command = java_command(self.folder, jars, "org.neo4j.cli.AdminTool")
        command += ["dbms", "set-initial-password", f"@{pending}"]
        with self._console.open("wb") as console:
            result = subprocess.run(
                command, env=java_environment(self.folder), stdout=console, stderr=console
            )
        if result.returncode:
            raise KgError(f"Cannot set Neo4j's password. {self._cause()}See {self._console}.")
        pending.rename(self.password_file)

    def _wait_until_ready(self) -> bool:
        """Whether the server came up. Its log tells, where a port might be someone else's."""
        deadline = time.monotonic() + _START_SECONDS
        while " Started." not in self._console_text():
            time.sleep(_POLL_SECONDS)
            if self.running() is None or time.monotonic() > deadline:
                return False
        return True

    def _console_text(self) -> str:
        return self._console.read_text(encoding="utf-8", errors="replace")

    def _cause(self) -> str:
        lines = self._console_text().splitlines()
        faults = [line for line in lines if "error" in line.lower() or "Exception" in line]
        return f"It says: {faults[0].strip()[:300]} " if faults else ""
