import pytest

from tests.compatibility.release import RELEASES


@pytest.fixture(scope="module", params=RELEASES, ids=lambda release: release.version)
def release(request):
    return request.param
