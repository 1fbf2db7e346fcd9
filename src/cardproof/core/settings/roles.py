"""The models that are called: the target, its baseline and the helping roles."""

from typing import Any, Literal

from pydantic import Field

from cardproof.core.settings.section import Section


class RoleSettings(Section):
    spec: str  # provider/model
    base_url: str | None = None
    api_key_env: str | None = None  # The variable that holds the key, when it is not the provider's usual one.
    system_prompt: str | None = None
    params: dict[str, Any] = Field(default_factory=dict)  # Sent as given.
    surface: Literal["api", "app"] = "api"  # `app`: the vendor's product, with its prompt and safeguards.
    concurrency: int = Field(default=8, ge=1)


class BudgetSettings(Section):
    max_calls: int | None = Field(default=None, ge=0)
    max_tokens_total: int | None = Field(default=None, ge=0)
    max_cost: float | None = Field(default=None, ge=0)


class Price(Section):
    """For each million tokens."""

    input: float = Field(ge=0)
    output: float = Field(ge=0)


class RunSettings(Section):
    batch: bool = False
    retry_blocked: bool = False


FLAGS = {
    "target": "target.spec",
    "base_url": "target.base_url",
    "concurrency": "target.concurrency",
    "system_prompt": "target.system_prompt",
    "params": "target.params",
    "surface": "target.surface",
    "baseline": "baseline.spec",
    "baseline_base_url": "baseline.base_url",
    "assistant": "assistant.spec",
    "assistant_base_url": "assistant.base_url",
    "generator": "generator.spec",
    "generator_base_url": "generator.base_url",
    "max_calls": "budget.max_calls",
    "max_tokens_total": "budget.max_tokens_total",
    "max_cost": "budget.max_cost",
    "batch": "run.batch",
    "retry_blocked": "run.retry_blocked",
}
