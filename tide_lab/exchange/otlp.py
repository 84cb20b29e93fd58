"""Sends masked traces to an OTLP endpoint, from a thread, so that the endpoint cannot harm a run.

OpenTelemetry's protobuf classes encode the spans. The SDK's exporter and batch queue are not used: they merge
in OTEL_* headers, drop spans past 2,048 in silence, and do not say what was lost.
"""

import base64
import os
import queue
import threading
import time
import urllib.error
import urllib.request
from typing import Any
from urllib.parse import urlsplit

from tide_lab.models.failures import retry_after_of
from tide_lab.records.trace import Trace
from tide_lab.suites.exchange_config import ExportConfig

CLOSE_SECONDS = 4.0
REQUEST_SECONDS = 10.0
PAUSES = (0.2, 1.0)  # before the second and third tries
MAX_RETRY_AFTER = 300.0  # seconds in all that one request waits where the endpoint asks it to
CLOSE_RETRY_AFTER = 30.0  # the most that such waits add to closing
MAX_QUEUED = 10_000  # traces
BATCH_BYTES = 1_000_000  # collectors often refuse more than 4 MB

_WORTH_RETRYING = (408, 429, 500, 502, 503, 504)


class Exporter:
    def __init__(self, config: ExportConfig) -> None:
        self._config = config
        self._waiting: queue.SimpleQueue[tuple[Trace, str] | None] = queue.SimpleQueue()
        self._lock = threading.Lock()
        self._worker: threading.Thread | None = None
        self._closing = False
        self._abandoned = threading.Event()
        self._given = self._delivered = 0
        self._cause = ""
        self._resumes_at = 0.0  # when the wait that the endpoint asked for is over

    def send(self, trace: Trace, run: str) -> None:
        """Takes a masked trace. It never waits and never raises."""
        if not self._config.endpoint:
            return
        with self._lock:
            self._given += 1
            if self._closing:
                self._cause = "they were sent after the exporter was closed"
            elif self._waiting.qsize() >= MAX_QUEUED:
                self._cause = "it takes them more slowly than they are made"
            else:
                self._waiting.put((trace, run))
                self._wake()

    def close(self) -> str | None:
        """Waits a few seconds, or as long as the endpoint asked. Returns a line on what was lost, if anything."""
        with self._lock:
            first, self._closing = not self._closing, True
        if first and self._worker:
            self._waiting.put(None)
            deadline, latest = time.monotonic() + CLOSE_SECONDS, time.monotonic() + CLOSE_RETRY_AFTER
            while self._worker.is_alive() and (left := deadline - time.monotonic()) > 0:
                self._worker.join(left)
                if self._resumes_at <= latest:
                    deadline = max(deadline, self._resumes_at + CLOSE_SECONDS)
            self._abandoned.set()
        if not (lost := self._given - self._delivered):
            return None
        host = urlsplit(self._config.endpoint or "").netloc.rpartition("@")[2]
        cause = self._cause or f"it had not taken them {CLOSE_SECONDS:g} seconds after the last was made"
        return f"{lost} of {self._given} traces were not delivered to {host}: {cause}"

    def _wake(self) -> None:
        if self._worker is None or not self._worker.is_alive():
            worker = threading.Thread(target=self._work, name="tide-lab-export", daemon=True)
            try:
                worker.start()
                self._worker = worker
            except RuntimeError as error:
                self._cause = str(error)

    def _work(self) -> None:
        encode, body, count = None, b"", 0
        while (item := self._waiting.get()) is not None and not self._abandoned.is_set():
            try:
                encode = encode or _encoder(self._config.project)
                body += encode(*item)  # protobuf messages, laid end to end, read as one
                count += 1
            except Exception as error:
                self._cause = (
                    str(error) if isinstance(error, _DeliveryError) else f"{type(error).__name__} in encoding"
                )
            if count and (len(body) >= BATCH_BYTES or self._waiting.empty()):
                self._deliver(body, count)
                body, count = b"", 0
        if count and not self._abandoned.is_set():
            self._deliver(body, count)

    def _deliver(self, body: bytes, count: int) -> None:
        """A wait that the endpoint asks for with Retry-After does not use up a try."""
        earlier, pauses, give_up_at = self._cause, list(PAUSES), time.monotonic() + MAX_RETRY_AFTER
        while True:
            try:
                _post(self._config, body)
            except _DeliveryError as error:
                self._cause = str(error)
                if not error.retryable or not (error.retry_after or pauses):
                    return
                if pause := error.retry_after:
                    if time.monotonic() + pause > give_up_at:
                        return
                    self._resumes_at = time.monotonic() + pause
                if self._abandoned.wait(pause or pauses.pop(0)):
                    return
            else:
                self._delivered += count
                self._cause = earlier
                return


class _DeliveryError(Exception):
    def __init__(self, cause: str, retryable: bool = False, retry_after: float | None = None) -> None:
        super().__init__(cause)
        self.retryable, self.retry_after = retryable, retry_after


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """Keys and content go to the endpoint that the suite names, and nowhere else."""

    def redirect_request(self, *_: Any) -> None:
        return None


def _encoder(project: str) -> Any:
    from google.protobuf.json_format import ParseDict  # type: ignore[import-untyped, unused-ignore]
    from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

    from tide_lab.exchange.writers.otlp_json import resource_spans

    if os.environ.get("OTEL_SDK_DISABLED", "").strip().lower() == "true":
        raise _DeliveryError("OTEL_SDK_DISABLED is set; unset it")

    def encode(trace: Trace, run: str) -> bytes:
        entry = resource_spans(trace, run, project, whole=False)
        for span in entry["scopeSpans"][0]["spans"]:  # OTLP's JSON has ids in hex, and protobuf's in base64
            for key in span.keys() & {"traceId", "spanId", "parentSpanId"}:
                span[key] = base64.b64encode(bytes.fromhex(span[key])).decode()
        return ParseDict({"resourceSpans": [entry]}, ExportTraceServiceRequest()).SerializeToString()

    return encode


def _post(config: ExportConfig, body: bytes) -> None:
    from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse

    headers = {"Content-Type": "application/x-protobuf", "User-Agent": "tide-lab"}
    for header, variable in config.headers_from_env.items():
        if not (value := os.environ.get(variable, "").strip()):
            raise _DeliveryError(f"{variable} is not set; set it to the value of the '{header}' header")
        headers[header] = value
    try:
        request = urllib.request.Request(_address(config.endpoint or ""), body, headers)
        with urllib.request.build_opener(_NoRedirects).open(request, timeout=REQUEST_SECONDS) as response:
            kind, reply = response.headers.get_content_type(), response.read(65_536)
    except urllib.error.HTTPError as error:
        error.close()
        wait = retry_after_of({name.lower(): value for name, value in error.headers.items()})
        if wait and error.code in _WORTH_RETRYING:
            raise _DeliveryError(
                f"it answered HTTP {error.code}, and asked for a wait of {wait:.0f} s", True, wait
            ) from None
        cure = "headers_from_env" if error.code in (401, 403) else "the endpoint"
        raise _DeliveryError(
            f"it answered HTTP {error.code}; check {cure} under [export]", error.code in _WORTH_RETRYING
        ) from None
    except OSError as error:
        raise _DeliveryError(
            f"{getattr(error, 'reason', error)}; check that it is up", retryable=True
        ) from None
    except Exception as error:  # its text may quote a header's value
        raise _DeliveryError(
            f"{type(error).__name__}; check the endpoint and headers under [export]"
        ) from None
    if kind == "text/html":
        raise _DeliveryError("it answered with a web page; give its OTLP address, which ends in /v1/traces")
    try:
        rejected = ExportTraceServiceResponse.FromString(reply).partial_success.rejected_spans
    except Exception:  # a collector need not answer in protobuf
        return
    if rejected:
        raise _DeliveryError(f"it rejected {rejected} of their spans; see its log")


def _address(endpoint: str) -> str:
    parts = urlsplit(endpoint)
    path = {"": "/v1/traces", "/v1": "/v1/traces"}.get(parts.path.rstrip("/"), parts.path)
    return parts._replace(path=path).geturl()
