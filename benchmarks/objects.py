"""What Saucepan costs in the caller's process: python -m benchmarks objects imports"""

import math
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from google.genai.types import GenerateContentResponse
from openai.types.chat import ChatCompletion, ChatCompletionChunk

from benchmarks.measuring import Figure, medians
from saucepan import Tracker
from tests.harness import bodies

TOKENS = 1000
TARGETS = {"OpenAI's objects": 4, "OpenAI's chunks": 5}


def objects(folder: Path) -> Iterator[Figure]:
    """Each figure is a multiple of a list comprehension that only collects the same logprobs."""
    dicts = bodies.responses(TOKENS)
    whole = [ChatCompletion.construct(**each) for each in dicts]
    streams = [[ChatCompletionChunk.construct(**c) for c in each] for each in bodies.responses(TOKENS, bodies.stream)]
    gemini = [GenerateContentResponse.model_validate(each) for each in bodies.responses(TOKENS, bodies.gemini)]
    inputs = {"OpenAI's objects": whole, "their dicts": dicts, "OpenAI's chunks": streams, "Gemini's objects": gemini}
    verdicts = [Tracker().add_round(each) for each in inputs.values()]
    assert len({(verdict.entropy, verdict.conviction) for verdict in verdicts}) == 1 and verdicts[0].conviction

    def comprehension() -> list[float]:
        return [
            top.logprob for each in whole for entry in each.choices[0].logprobs.content for top in entry.top_logprobs
        ]

    rounds = (lambda each=each: Tracker().add_round(each) for each in inputs.values())
    bare, *times = medians(comprehension, *rounds, repeats=21)
    for name, seconds in zip(inputs, times, strict=True):
        detail = f"{seconds * 1e3:.1f} ms against {bare * 1e3:.1f}"
        yield Figure(f"{name}, in comprehensions", seconds / bare, detail, at_most=TARGETS.get(name, math.inf))


def imports(folder: Path) -> Iterator[Figure]:
    script = "import saucepan, sys; print(sum(name.startswith('saucepan') for name in sys.modules))"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout
    yield Figure("its own modules that `import saucepan` loads", int(loaded), at_most=20)
