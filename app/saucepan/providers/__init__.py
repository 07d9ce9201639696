"""Providers' responses, recognised by their structure. A new provider is one module and one line here."""

from typing import Any

from saucepan.providers import (
    anthropic,
    autogen,
    bedrock,
    cohere,
    gemini,
    langchain,
    llamacpp,
    ollama,
    openai_chat,
    openai_responses,
    pydantic_ai,
    sglang,
    tgi,
    vllm,
)
from saucepan.providers.base import Shape

# The first that recognises a response reads it, so the more particular come first.
SHAPES: tuple[Shape[Any], ...] = (
    openai_chat.SHAPE,
    openai_chat.CHOICE_SHAPE,
    gemini.SHAPE,
    langchain.SHAPE,
    pydantic_ai.SHAPE,
    bedrock.SHAPE,
    sglang.SHAPE,
    llamacpp.SHAPE,
    ollama.SHAPE,
    tgi.SHAPE,
    openai_responses.SHAPE,
    vllm.SHAPE,
    cohere.SHAPE,
    autogen.SHAPE,
    anthropic.SHAPE,
)
