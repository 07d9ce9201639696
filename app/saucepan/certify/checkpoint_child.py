"""The process in which the service tests a checkpoint, at a low priority."""

from saucepan.children import Parent, lower_priority

# Requests come first, but a busy machine must still leave the fit enough time to finish within seconds.
NICENESS = 5


def main() -> None:
    lower_priority(NICENESS)
    # These imports take seconds, so they too come after the priority is lowered.
    from saucepan.certify.checkpoint import run_checkpoint

    parent = Parent()
    for arguments in parent.messages():
        parent.reply(run_checkpoint(*arguments))


if __name__ == "__main__":
    main()
