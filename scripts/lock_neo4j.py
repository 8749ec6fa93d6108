"""For maintainers: rewrite kg/server/jars.lock. Needs Maven, which users do not."""

import hashlib
import subprocess
import tempfile
from pathlib import Path

SERVER = ("org.neo4j", "neo4j", "5.26.30")
BROWSER = ("org.neo4j.client", "neo4j-browser", "5.24.0")
LOCK = Path(__file__).parent.parent / "kg" / "server" / "jars.lock"

DEPENDENCY = (
    "<dependency><groupId>{}</groupId><artifactId>{}</artifactId><version>{}</version></dependency>"
)
POM = f"""<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>local</groupId><artifactId>lock</artifactId><version>1</version>
  <dependencies>{DEPENDENCY.format(*SERVER)}{DEPENDENCY.format(*BROWSER)}</dependencies>
</project>"""


def resolved_dependencies() -> list[str]:
    """Maven's lines of group:name:jar[:classifier]:version:scope:file."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "pom.xml").write_text(POM)
        options = ["-DincludeScope=runtime", "-DoutputAbsoluteArtifactFilename=true"]
        command = ["mvn", "-B", "-q", "dependency:list", *options, "-DoutputFile=list.txt"]
        subprocess.run(command, cwd=folder, check=True)
        lines = Path(folder, "list.txt").read_text().splitlines()
    return [line.split()[0] for line in lines if ":jar:" in line]


def lock_line(dependency: str) -> str:
    group, name, _, *classifier, version, _, file = dependency.split(":")
    content = Path(file).read_bytes()
    coordinate = ":".join([group, name, version, *classifier])
    return f"{coordinate} {len(content)} {hashlib.sha256(content).hexdigest()}"


if __name__ == "__main__":
    header = "# Written by scripts/lock_neo4j.py: coordinate, bytes, SHA-256."
    LOCK.write_text("\n".join([header, *sorted(map(lock_line, resolved_dependencies()))]) + "\n")
