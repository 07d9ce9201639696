"""The service's configuration. Each field is also a `SAUCEPAN_*` variable, which a flag overrides."""

import ipaddress
from typing import Any, Literal

from pydantic import Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from saucepan.answers.matching.judge import ModelJudge
from saucepan.api.access import Access
from saucepan.api.rate_limit import RateLimit
from saucepan.errors import Invalid
from saucepan.formats.http import is_http_url
from saucepan.webhooks.receivers import Receiver, parse_receivers

PREFIX = "SAUCEPAN_"


class Config(BaseSettings):
    model_config = SettingsConfigDict(env_prefix=PREFIX, env_ignore_empty=True, frozen=True)

    host: str = "127.0.0.1"
    port: int = Field(8000, ge=0, le=65535)
    store: SecretStr = SecretStr("sqlite:///saucepan.db")
    workers: int = Field(1, ge=1, le=256)
    api_keys: SecretStr = SecretStr("")
    metrics_key: SecretStr = SecretStr("")
    no_auth: bool = False
    allowed_hosts: str = ""
    wait_replicas: int | None = Field(None, ge=0)
    body_budget_mib: int = Field(256, ge=128)
    queue_seconds: float = Field(10, ge=0)
    body_seconds: float = Field(60, gt=0)
    readers: int = Field(2, ge=1, le=64)
    rate_limit: str = ""
    max_waits: int = Field(4096, ge=1)
    max_open_rounds: int = Field(100_000, ge=1)
    no_feed: bool = False
    webhooks: SecretStr = SecretStr("")
    public_url: str = ""
    matcher_url: str = ""
    matcher_model: str = ""
    matcher_key: SecretStr = SecretStr("")
    matcher_seconds: float = Field(10, gt=0, le=600)
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    def access(self) -> Access:
        access = Access(
            self.api_keys.get_secret_value(),
            self.metrics_key.get_secret_value(),
            self.allowed_hosts.replace(",", " ").split(),
            networked=not _is_loopback(self.host),
        )
        if not access.keys and not self.no_auth and not _is_loopback(self.host):
            raise Invalid(
                f"with no API keys the service listens on loopback only, not on {self.host}; "
                "set SAUCEPAN_API_KEYS, or pass --no-auth on a network that you trust"
            )
        return access

    def rates(self) -> RateLimit:
        return RateLimit(self.rate_limit, self.access().tenants)

    def judge(self) -> ModelJudge | None:
        """Return the model that compares answers under `matcher: model`, if the operator has named one."""
        if bool(self.matcher_url) != bool(self.matcher_model):
            raise Invalid(f"{PREFIX}MATCHER_URL and {PREFIX}MATCHER_MODEL must be set together")
        if not self.matcher_url:
            return None
        key = self.matcher_key.get_secret_value() or None
        return ModelJudge(self.matcher_url, self.matcher_model, key, self.matcher_seconds)

    def receivers(self) -> list[Receiver]:
        receivers = parse_receivers(self.webhooks.get_secret_value(), self.access().tenants)
        if receivers and self.no_feed:
            raise Invalid(f"{PREFIX}WEBHOOKS delivers the feed's events, so it cannot be set with --no-feed")
        return receivers

    def console_url(self) -> str:
        """Return the address at which people reach the console."""
        if self.public_url and not is_http_url(self.public_url):
            raise Invalid(f"--public-url ({PREFIX}PUBLIC_URL) must begin with http:// or https://")
        host = f"[{self.host}]" if ":" in self.host else self.host
        return self.public_url or f"http://{'localhost' if self.host in ('0.0.0.0', '::') else host}:{self.port}"

    def check(self) -> None:
        """Raise `Invalid` for any bad setting, so that it stops the start with a plain message, and not a worker."""
        self.rates()
        self.judge()
        self.receivers()
        self.console_url()

    def environment(self) -> dict[str, str]:
        """The variables that give a worker this configuration."""
        return {
            f"{PREFIX}{name.upper()}": value.get_secret_value() if isinstance(value, SecretStr) else str(value)
            for name, value in self
            if value is not None
        }


def load(**flags: Any) -> Config:
    """The variables, with each flag that is not None in its variable's place."""
    try:
        return Config(**{name: value for name, value in flags.items() if value is not None})
    except ValidationError as error:
        fault = error.errors()[0]
        name = str(fault["loc"][0])
        raise Invalid(f"--{name.replace('_', '-')} ({PREFIX}{name.upper()}): {fault['msg']}") from None


def _is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False
