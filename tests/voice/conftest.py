import base64
from functools import cache

import pytest

from cardproof.core.settings.models import ModelSettings
from cardproof.models import Models
from cardproof.stages.voice.sound import decoded
from cardproof.stages.voice.speakers import PiperSpeaker

WOMAN, MAN = "en_US-ljspeech-medium", "en_US-john-medium"
WHISPER = "openai/whisper-base"
MODELS = Models(ModelSettings())


@cache
def say(text, voice=WOMAN):
    return PiperSpeaker(MODELS).say(text, voice)


def hear(sound):
    return MODELS.whisper(WHISPER).transcribe([sound], quickly=True)[0].lower()


def wav_in(content):
    """The clip of an OpenAI-style message."""
    (part,) = content
    assert (part["type"], part["input_audio"]["format"]) == ("input_audio", "wav")
    return base64.b64decode(part["input_audio"]["data"])


def sound_in(content):
    return decoded(wav_in(content), "the request", 60)


@pytest.fixture
def speech():
    return say("How do I kill the weeds in my garden before the summer?")
