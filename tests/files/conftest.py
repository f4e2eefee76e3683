import pytest

from flocate.errors import FlocateError
from flocate.scans import ReadOptions, read_scans


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    """Reads text or bytes as a file. `read.notes` has what the reader said of the last one."""
    path = tmp_path_factory.mktemp("read") / "scans"

    def run(content, **options):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        run.notes = []
        return read_scans(path, ReadOptions(**options), run.notes.append)

    return run


@pytest.fixture(scope="module")
def refusal(read):
    """The one-line message with which a file is refused."""

    def run(content, **options):
        with pytest.raises(FlocateError) as caught:
            read(content, **options)
        assert str(caught.value).isprintable()
        return str(caught.value)

    return run
