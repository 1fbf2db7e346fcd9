"""The built-in providers, by the first part of a spec. Each is imported when it is used."""

from collections.abc import Callable
from importlib import import_module

from cardproof.providers.backend import Backend, Setup


def _provider(module: str, name: str) -> Callable[[Setup], Backend]:
    def open_backend(setup: Setup) -> Backend:
        backend: Backend = getattr(import_module(f"cardproof.providers.{module}"), name)(setup)
        return backend

    return open_backend


PROVIDERS = {
    "anthropic": _provider("wire.anthropic", "Anthropic"),
    "azure": _provider("wire.openai_chat", "Azure"),
    "bedrock": _provider("bedrock", "Bedrock"),
    "gemini": _provider("wire.gemini", "Gemini"),
    "http": _provider("wire.app", "App"),
    "llamacpp": _provider("wire.openai_chat", "LlamaCpp"),
    "local": _provider("local", "Local"),
    "ollama": _provider("wire.ollama", "open_ollama"),
    "openai": _provider("wire.openai_chat", "OpenAIChat"),
    "openai-responses": _provider("wire.openai_responses", "OpenAIResponses"),
    "openrouter": _provider("wire.openai_chat", "OpenRouter"),
    "python": _provider("function", "Function"),
    "vllm": _provider("wire.openai_chat", "Vllm"),
}
