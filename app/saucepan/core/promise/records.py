"""What is stored of a promise. Add a field only with a default."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

from saucepan.core.calibration import Calibration
from saucepan.core.promise.setups import Setup

State = Literal["none", "collecting", "holding", "unwatched", "broken"]


# A target is out of reach if no gate is expected to accept this share of the sessions.
USEFUL_SHARE = 0.05


class Forecast(Struct, frozen=True):
    """The share of sessions that a certified gate is expected to accept, once there are so many labels."""

    labels: int
    accepted: float


class Progress(Struct, frozen=True):
    """How far the collecting has come. `unlabelled` counts the gaps among the sessions that a checkpoint needs."""

    labels: int = 0
    wrong: int = 0
    unlabelled: int = 0
    labels_needed: int | None = None


class Watch(Struct, frozen=True):
    """The watcher's state, over the labels of the answers that a certificate accepted."""

    labels: int = 0
    wrong: int = 0
    # Accepted answers that are audited, and may still get a label.
    unlabelled: int = 0
    # How many of `wrong` are answers whose sessions expired without a label.
    expired: int = 0
    cusum: float = 0.0
    alarm: bool = False


class Promise(Struct, frozen=True):
    """The state of one profile's promise."""

    state: State = "none"
    # The latest version of the profile that has been taken into account.
    version: int = 0
    # True if the profile has a target_error. Otherwise its certificate was made by hand, and is only watched.
    automatic: bool = False
    target_error: float | None = None
    # A digest of each of the profile's settings that a certificate depends on.
    settings: dict[str, str] = {}
    # The minimums that the admin set, which return when a certificate is withdrawn.
    own_gate: dict[str, float | None] = {}

    # Only sessions that began since then, and that have this setup, count towards a checkpoint.
    since: datetime | None = None
    setup: Setup | None = None
    restarts: int = 0
    # Why the collecting last started again, or why the promise broke, as a sentence.
    cause: str = ""
    # The number of labels at the last checkpoint that was tested.
    checkpoint: int = 0
    # How many labels that checkpoint expects a certificate to take, if it gave none and more labels could.
    estimate: int | None = None
    progress: Progress = Progress()

    # The certificate in force, and the version that first held it.
    calibration: Calibration | None = None
    certified_version: int | None = None
    watch: Watch = Watch()
    # Digests of the latest withdrawn calibrations, and the last version that may hold one.
    withdrawn: tuple[str, ...] = ()
    withdrawn_through: int = -1


class Basis(Struct, frozen=True):
    """The test that a certificate passed, kept to see whether corrected labels still pass it."""

    # The digest of the calibration.
    calibration: str
    # For each session that the gate accepted, by id: the round, and whether that answer was known to be right.
    accepted: dict[str, tuple[int, bool]]
    # The most of those that may be wrong.
    most_wrong: int


class CheckpointResult(Struct, frozen=True):
    """`calibration` is None unless the checkpoint certified a gate that accepts more than the one in force."""

    labels: int
    calibration: Calibration | None = None
    basis: Basis | None = None
    estimate: int | None = None
