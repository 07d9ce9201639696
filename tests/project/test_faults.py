import pytest

from benchmarks import faults
from tests.harness.shared import program


@pytest.mark.parametrize("scene", faults.SCENES, ids=lambda scene: scene.__name__)
def test_every_session_survives_the_fault(scene, tmp_path):
    program("redis-server")
    result = faults.run(scene, tmp_path, 300)
    assert result.unequal == 0 and set(result.errors) <= faults.EXPECTED_ERRORS
    if result.durable:
        assert result.applied_again == 0 and result.errors
