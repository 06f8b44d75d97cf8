import pytest

from farm.local import Local


@pytest.fixture(scope="package")
def local():
    return Local("pacman")
