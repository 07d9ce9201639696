"""OpenTelemetry spans for rounds, in the service and in the Python clients.

Spans go to the program's own tracer provider if it has set one, and otherwise to the exporters that the standard OTEL_*
variables name. With neither, OpenTelemetry is not imported and a span does nothing.
"""

import atexit
import contextlib
import functools
import logging
import os
import sys
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any, NamedTuple

from saucepan.verdict import Verdict

if TYPE_CHECKING:
    from opentelemetry.logs import Logger
    from opentelemetry.sdk.logs import LoggerProvider
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.trace import Span, Tracer

CONTENT_VARIABLE = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"
# How long a process that is ending waits for the collector.
EXIT_SECONDS = 2
_SCOPE = "saucepan"

_stopping = threading.Event()
_stoppers: list[threading.Thread] = []


class _Emitters(NamedTuple):
    tracer: "Tracer"
    logger: "Logger | None"


class RoundSpan:
    """The span of one call about a round."""

    def __init__(self, span: "Span | None" = None, logger: "Logger | None" = None) -> None:
        self._span = span
        self._logger = logger

    def headers(self) -> dict[str, str]:
        """Return the headers, such as `traceparent`, that make the service's span a child of this one."""
        headers: dict[str, str] = {}
        if self._span:
            from opentelemetry import propagate, trace

            propagate.inject(headers, trace.set_span_in_context(self._span))
        return headers

    def record(self, verdict: Verdict, *, replayed: bool = False) -> None:
        """Put the verdict on the span. Unless it is a replay, also emit its scores as evaluation results."""
        if not (self._span and self._span.is_recording()):
            return
        content = os.environ.get(CONTENT_VARIABLE, "").lower()
        scores = {"confidence": verdict.confidence, "support": verdict.support, "probability": verdict.probability}
        values: dict[str, Any] = scores | {
            "round": verdict.round,
            "action": verdict.action,
            "reason": verdict.reason,
            "gate.passed": verdict.gate.passed,
            "agents": len(verdict.agents),
            "warnings": sorted({warning.code for warning in verdict.warnings}) or None,
            "degraded": verdict.degraded,
            "replayed": replayed,
            "answer": verdict.answer if content in ("true", "span_only", "span_and_event") else None,
        }
        self._span.set_attributes({f"saucepan.{name}": value for name, value in values.items() if value is not None})
        for name, score in scores.items():
            if score is None or replayed or not self._logger:
                continue
            result: dict[str, str | float] = {
                "gen_ai.evaluation.name": f"saucepan.{name}",
                "gen_ai.evaluation.score.value": score,
                "gen_ai.evaluation.score.label": verdict.action,
                "gen_ai.conversation.id": verdict.session,
                # The message quotes the leading answer.
                "gen_ai.evaluation.explanation": (
                    verdict.message if content in ("true", "event_only", "span_and_event") else verdict.reason
                ),
            }
            self._logger.emit(event_name="gen_ai.evaluation.result", attributes=result)


_NO_SPAN = contextlib.nullcontext(RoundSpan())


def client_span(operation: str, session: str) -> AbstractContextManager[RoundSpan]:
    """Begin a span for a call such as `add_round`, as a child of the program's current span."""
    return _span(emitters, operation, session, None) if (emitters := _emitters()) else _NO_SPAN


def server_span(operation: str, session: str, headers: Mapping[str, str]) -> AbstractContextManager[RoundSpan]:
    """Begin a span for a request, as a child of the span that its headers name."""
    return _span(emitters, operation, session, headers) if (emitters := _server_emitters()) else _NO_SPAN


def start() -> None:
    """Set up the exporters now, so that the first request does not wait for their imports."""
    _server_emitters()


def stop() -> None:
    """Export what is waiting, for at most EXIT_SECONDS. A process that exits normally does this by itself."""
    if not _stopping.is_set():
        _stopping.set()
        deadline = time.monotonic() + EXIT_SECONDS
        for thread in _stoppers:
            thread.join(deadline - time.monotonic())


@contextlib.contextmanager
def _span(emitters: _Emitters, operation: str, session: str, headers: Mapping[str, str] | None) -> Iterator[RoundSpan]:
    from opentelemetry import propagate, trace

    # An exception's text can quote an answer, so only its code or type is recorded.
    with emitters.tracer.start_as_current_span(
        f"saucepan {operation}",
        context=None if headers is None else propagate.extract(headers),
        kind=trace.SpanKind.CLIENT if headers is None else trace.SpanKind.SERVER,
        attributes={"gen_ai.conversation.id": session, "saucepan.session": session},
        record_exception=False,
        set_status_on_exception=False,
    ) as span:
        try:
            yield RoundSpan(span, emitters.logger)
        except Exception as error:
            span.set_attribute("error.type", str(getattr(error, "code", type(error).__name__)))
            span.set_status(trace.StatusCode.ERROR)
            raise


def _emitters() -> _Emitters | None:
    # A program that has set a provider has imported this module, and it may set one at any time.
    trace = sys.modules.get("opentelemetry.trace")
    if trace and not isinstance(provider := trace.get_tracer_provider(), trace.ProxyTracerProvider):
        return _emitters_of(provider, None)
    return _emitters_of(*providers) if (providers := _own_providers()) else None


# The service has its providers from the start.
_server_emitters = functools.cache(_emitters)


@functools.cache
def _emitters_of(traces: "TracerProvider", logs: "LoggerProvider | None") -> _Emitters:
    logger = None
    with _needs_logs_api():
        from opentelemetry.logs import get_logger

        logger = get_logger(_SCOPE, logger_provider=logs)
    return _Emitters(traces.get_tracer(_SCOPE), logger)


@functools.cache
def _own_providers() -> "tuple[TracerProvider, LoggerProvider | None] | None":
    """Return providers that export as the variables say. They are not made global, which is the program's choice."""
    if not _exporter_names("traces") or os.environ.get("OTEL_SDK_DISABLED", "").lower() == "true":
        return None
    try:
        from opentelemetry.sdk.trace import TracerProvider
        from opentelemetry.sdk.trace.export import BatchSpanProcessor
    except ImportError:
        logging.getLogger(_SCOPE).warning("OTEL_* variables are set, but traces need Saucepan's extra `otel`")
        return None
    traces, logs = TracerProvider(shutdown_on_exit=False), None
    for exporter in _exporters("traces"):
        traces.add_span_processor(BatchSpanProcessor(exporter))
    _shut_down_at_stop(traces)
    with _needs_logs_api():
        from opentelemetry.sdk.logs import LoggerProvider
        from opentelemetry.sdk.logs.export import BatchLogRecordProcessor

        logs = LoggerProvider(shutdown_on_exit=False)
        for exporter in _exporters("logs"):
            logs.add_log_record_processor(BatchLogRecordProcessor(exporter))
        _shut_down_at_stop(logs)
    return traces, logs


@contextlib.contextmanager
def _needs_logs_api() -> Iterator[None]:
    """Skip the block, with one warning, if OpenTelemetry is too old to have a public API for logs."""
    try:
        yield
    except ImportError:
        _warn_once("spans are sent, but their evaluation events need OpenTelemetry 1.46 or later")


_warn_once = functools.cache(logging.getLogger(_SCOPE).warning)


def _shut_down_at_stop(provider: "TracerProvider | LoggerProvider") -> None:
    """The SDK's shutdown has no deadline that works, so it runs on a thread that `stop` can leave behind.

    The thread starts now, because Python 3.12 starts none while it exits.
    """

    def shut_down() -> None:
        _stopping.wait()
        provider.shutdown()

    def start_thread() -> None:
        _stoppers.append(threading.Thread(target=shut_down, name="saucepan-tracing", daemon=True))
        _stoppers[-1].start()

    start_thread()
    atexit.register(stop)
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=start_thread)


def _exporter_names(signal: str) -> list[str]:
    """Return the entry points of a signal's exporters. OTLP is the default once it has an endpoint."""

    def otlp_setting(name: str) -> str | None:
        prefix = "OTEL_EXPORTER_OTLP"
        return os.environ.get(f"{prefix}_{signal.upper()}_{name}") or os.environ.get(f"{prefix}_{name}")

    names = os.environ.get(f"OTEL_{signal.upper()}_EXPORTER") or ("otlp" if otlp_setting("ENDPOINT") else "")
    otlp = "otlp_proto_grpc" if otlp_setting("PROTOCOL") == "grpc" else "otlp_proto_http"
    return [otlp if name == "otlp" else name for name in names.lower().replace(",", " ").split() if name != "none"]


def _exporters(signal: str) -> Iterator[Any]:
    from importlib.metadata import entry_points

    installed = entry_points(group=f"opentelemetry_{signal}_exporter")
    for name in _exporter_names(signal):
        if name in installed.names:
            yield installed[name].load()()
        else:
            logging.getLogger(_SCOPE).warning("the OpenTelemetry exporter %s for %s is not installed", name, signal)
