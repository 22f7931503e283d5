"""Every arm, for tests that hold of all of them."""

import pytest

from benchmarks.labs import URDFS
from showhand.kinematics.profiles import PROFILES, arm_profile
from tests.factories import needs_public_data

every_arm = pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[needs_public_data] * (name in URDFS)) for name in PROFILES]
)


def profile_of(name):
    return arm_profile(name, URDFS.get(name))
