from tests.servers.conftest import start  # noqa: F401
