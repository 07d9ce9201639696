"""The process in which the service tests a checkpoint, at a low priority."""

from saucepan.children import Parent, lower_priority

# Requests come first, but a busy machine must still leave the fit enough time to finish within seconds.
NICENESS = 5


def main() -> None:
    lower_priority(NICENESS)
    # These imports take seconds, so they too come after the priority is lowered.
    from saucepan.certify.checkpoint import run_checkpoint
    from saucepan.store.codec import unpack_session

    parent = Parent()
    for labels, records, expired, target, in_force in parent.messages():
        sessions = [unpack_session(record).session for record in records]
        parent.reply(run_checkpoint(labels, sessions, expired, target, in_force))


if __name__ == "__main__":
    main()
