"""The flags that name the model for `matcher: model`, shared by the commands that match answers themselves."""

import os
from typing import Annotated

from typer import Option

from saucepan.answers.matching.judge import ModelJudge
from saucepan.errors import Invalid

DEFAULT_SECONDS = 10.0

MatcherUrl = Annotated[
    str | None,
    Option(
        envvar="SAUCEPAN_MATCHER_URL",
        help="For `matcher: model`: the OpenAI-compatible server. Its key comes from SAUCEPAN_MATCHER_KEY.",
    ),
]
MatcherModel = Annotated[
    str | None, Option(envvar="SAUCEPAN_MATCHER_MODEL", help="For `matcher: model`: the model that compares answers.")
]
MatcherSeconds = Annotated[
    float, Option(envvar="SAUCEPAN_MATCHER_SECONDS", help="For `matcher: model`: the deadline for one round.")
]


def model_judge(url: str | None, model: str | None, seconds: float) -> ModelJudge | None:
    """Return the judge that the flags name, or None if they name none."""
    if not url and not model:
        return None
    if not url or not model:
        raise Invalid("give both --matcher-url and --matcher-model, or neither")
    return ModelJudge(url, model, os.environ.get("SAUCEPAN_MATCHER_KEY"), seconds)
