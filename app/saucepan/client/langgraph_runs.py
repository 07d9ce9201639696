"""What a LangGraph node can learn of the run that it is part of.

LangGraph has no public way to tell a new input on a thread from a resumed run, or to see a key's reducer. This module
is the only one that reads its internals. If they change, each method falls back to what the state alone shows.
"""

import functools
import logging
from collections.abc import Mapping
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.channels import EphemeralValue, LastValue
from langgraph.constants import START
from langgraph.types import Command

logger = logging.getLogger("saucepan.client")


class GraphRun:
    def __init__(self, config: RunnableConfig) -> None:
        # The namespace holds the task's id, which is the same when this step runs again and at no other time.
        self.task: str | None = config.get("metadata", {}).get("langgraph_checkpoint_ns")
        self._loop = self._outermost = _loop_of(config)
        while self._outermost and (outer := _loop_of(self._outermost.config)):
            self._outermost = outer
        if self.task and self._loop is None:
            _warn_of_unknown_version()

    @property
    def input_id(self) -> str | None:
        """Identifies the thread's latest input. Resuming and time travel keep it. It is None with no checkpointer."""
        loop = self._outermost
        return _input_id(loop.checkpoint) if loop and loop.checkpointer else None

    @property
    def is_resumed(self) -> bool:
        """True if the run goes on from a checkpoint, with no new input."""
        loop = self._outermost
        return bool(loop and loop.checkpointer and (loop.input is None or isinstance(loop.input, Command)))

    def is_replaced(self, key: str) -> bool:
        """Return whether each write to the state's `key` is known to replace its value."""
        return bool(self._loop) and isinstance(self._loop.channels.get(key), LastValue | EphemeralValue)

    def value_before_input(self, key: str) -> object:
        """Return what the state's `key` held when the thread's latest input came, or None. It reads checkpoints."""
        if self.input_id is None:
            return None
        saver = self._outermost.checkpointer
        thread = {"thread_id": self._outermost.config["configurable"]["thread_id"], "checkpoint_ns": ""}
        try:
            # Checkpoints are written in the background, so the current one may not be there yet.
            saved = saver.get_tuple({"configurable": thread | {"checkpoint_id": self._outermost.checkpoint["id"]}})
            saved = saved or saver.get_tuple({"configurable": thread})
            while saved and _input_id(saved.checkpoint) == self.input_id:
                saved = saved.parent_config and saver.get_tuple(saved.parent_config)
            return _value_in(saved, key, self._outermost) if saved else None
        except NotImplementedError:  # The checkpointer has only async methods.
            return None


def _value_in(saved: Any, key: str, loop: Any) -> object:
    """Return the value of the state's `key` in a saved checkpoint."""
    value = saved.checkpoint["channel_values"].get(key)
    if (
        isinstance(value, list)
        or key not in loop.channels
        or not hasattr(loop.checkpointer, "get_delta_channel_history")
    ):
        return value
    # The checkpoint of a DeltaChannel or a TranscriptChannel lacks its value, which LangGraph rebuilds from the writes.
    from langgraph.pregel._checkpoint import channels_from_checkpoint

    specs = {key: loop.specs[key]}
    channels, _ = channels_from_checkpoint(specs, saved.checkpoint, saver=loop.checkpointer, config=saved.config)
    return channels[key].get() if channels[key].is_available() else None


def _loop_of(config: Mapping[str, Any]) -> Any:
    """Return the `PregelLoop` that runs the task with this config, if there is one."""
    schedule = getattr(config.get("configurable", {}).get("__pregel_call"), "keywords", {}).get("schedule_task")
    loop = getattr(schedule, "__self__", None)
    needed = ("config", "checkpoint", "checkpointer", "channels", "specs", "input")
    return loop if all(hasattr(loop, name) for name in needed) else None


def _input_id(checkpoint: Mapping[str, Any]) -> str | None:
    version = checkpoint["versions_seen"].get(START, {}).get(START)
    return None if version is None else str(version)


@functools.cache
def _warn_of_unknown_version() -> None:
    logger.warning("this version of LangGraph does not show when a thread gets a new question; give each a session_id")
