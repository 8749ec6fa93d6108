"""Finds the local server's process. A pid is only ever a hint."""

import json
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import psutil

from hcoe.common.atomic import atomic
from kg.server.config import HOST, Ports

USERNAME = "neo4j"
MAIN_CLASS = "org.neo4j.server.CommunityEntryPoint"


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


class ProcessFile:
    """process.json in the server's `folder`."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / "process.json"
        self.arguments = [MAIN_CLASS, f"--home-dir={folder}"]

    def write(self, server: Running) -> Running:
        with atomic(self._path) as partial:
            partial.write_text(json.dumps(asdict(server)), encoding="utf-8")
        return server

    def last(self) -> Running | None:
        """Return the server that was started last, which may be gone."""
        try:
            record = json.loads(self._path.read_bytes())
            return Running(int(record["pid"]), Ports(**record["ports"]), record["ready"])
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            return None

    def running(self) -> Running | None:
        """Find the live server, among all processes if its starter died before noting the pid."""
        if (last := self.last()) is None:
            return None
        found = next(filter(self._is_server, [last.pid] if last.pid else psutil.pids()), None)
        return replace(last, pid=found) if found else None

    def _is_server(self, pid: int) -> bool:
        try:
            process = psutil.Process(pid)
            own = set(self.arguments) <= set(process.cmdline())
            return own and process.username() == psutil.Process().username()
        except (psutil.Error, ValueError):
            return False
