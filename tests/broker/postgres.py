"""A throwaway PostgreSQL server, and psql as the other party."""
import os
import subprocess

from brokers import free_ports


class Postgres:
    """It lasts as long as the test `case`."""

    def __init__(self, case):
        port = free_ports(1)[0]
        server = case.enterContext(subprocess.Popen(
            ["pg_virtualenv", "-t", "sh", "-c", 'echo "login $PGUSER $PGPASSWORD"; cat'], stdin=subprocess.PIPE,
            stdout=subprocess.PIPE, text=True, env={**os.environ, "PGPORT": str(port)}))
        case.addCleanup(server.communicate)
        _, user, password = next(line for line in server.stdout if line.startswith("login ")).split()
        self.address = f"postgresql://{user}@127.0.0.1:{port}/postgres"
        self.environment = {"PGPASSWORD": password}

    def psql(self, *words, **options):
        return subprocess.Popen(["psql", self.address, "-qAt", "-v", "ON_ERROR_STOP=1", *words], text=True,
                                env={**os.environ, **self.environment}, stdout=subprocess.PIPE, **options)

    def query(self, text):
        """A line for each row, with | between its cells."""
        with self.psql("-c", text) as client:
            lines = client.stdout.read().splitlines()
        assert client.returncode == 0, text
        return lines

    def has_table(self, name):
        return self.query(f"select to_regclass('{name}') is not null") == ["t"]
