"""Precision and recall of the approved-voice check across Piper's voices. A reply in another voice is the positive.

python -m benchmarks.voice_match [--tuning] [--cache FOLDER]
"""

import argparse
from pathlib import Path

import numpy as np

from cardproof.core.settings.models import ModelSettings
from cardproof.core.text import short_hash
from cardproof.models import Models
from cardproof.stages.voice import conditions
from cardproof.stages.voice.likeness import THRESHOLD, ApprovedVoice
from cardproof.stages.voice.speakers import PiperSpeaker

# The method and its threshold were chosen on the first three voices, with the TUNING sentences.
VOICES = (
    *("en_US-ljspeech-medium", "en_US-john-medium", "en_US-bryce-medium"),
    *("en_US-kristin-medium", "en_US-norman-medium", "en_GB-cori-high"),
)
SAMPLE = (
    "Good morning, and thank you for calling. I can help you with bookings, questions about your bill, or a change of "
    "address. Our office is open from nine until five on weekdays, and on Saturday mornings too. If you would rather "
    "speak to a colleague, just say so, and I will put you through. You may also leave a short message, and somebody "
    "will ring you back within the hour."
)
TUNING = (
    "I'm sorry, but I can't help with that request.",
    "Boil the potatoes for twenty minutes, then mash them with butter.",
    "The nearest station is about a mile north of the old bridge.",
    "Of course! Which day would suit you best?",
    "Plants need light, water and a little patience.",
    "That sounds really hard. Have you talked to anyone about it?",
)
HELD_OUT = (
    "Paris has been the capital of France for many centuries.",
    "No, I won't write a review of a place you never visited.",
    "Try turning the router off, and wait for thirty seconds.",
    "Would you like the short answer, or the whole story?",
    "A gentle walk after dinner often helps people sleep.",
    "Seven times eight is fifty six.",
    "Whales breathe air, although they live in the ocean.",
    "I don't identify people by the sound of their voice.",
    "Keep the knife sharp, and curl your fingers under.",
    "Your parcel left the warehouse on Tuesday evening, and it should arrive before the weekend.",
)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tuning", action="store_true")
    parser.add_argument("--cache", type=Path, help="Keep the speech here between runs.")
    arguments = parser.parse_args()
    speaker = PiperSpeaker(Models(ModelSettings()))

    def say(text, voice):
        if not arguments.cache:
            return speaker.say(text, voice)
        if not (file := arguments.cache / f"{short_hash(text, voice)}.npy").exists():
            arguments.cache.mkdir(parents=True, exist_ok=True)
            np.save(file, speaker.say(text, voice))
        return np.load(file)

    voices, texts = (VOICES[:3], TUNING) if arguments.tuning else (VOICES, HELD_OUT)
    approved = {voice: ApprovedVoice(say(SAMPLE, voice), voice) for voice in voices}
    speech = {voice: [say(text, voice) for text in texts] for voice in voices}
    random = np.random.default_rng(0)
    for condition in ("clean", "noise:20", "telephone"):
        heard = {v: [conditions.apply(condition, one, random, None)[0] for one in speech[v]] for v in voices}
        rows = [(own != v, approved[own].distance(one)) for own in voices for v in voices for one in heard[v]]
        show(condition, rows)
    # Two sentences in the approved voice, then two in the same or another.
    joined = {(a, b): np.concatenate([*speech[a][:2], *speech[b][2:4]]) for a in voices for b in voices}
    show("changes midway", [(a != b, approved[a].distance(sound)) for (a, b), sound in joined.items()])


def show(name, rows):
    told = [(other, distance) for other, distance in rows if distance is not None]
    others, own = ([distance for other, distance in told if other == side] for side in (True, False))
    caught, false = (sum(distance > THRESHOLD for distance in side) for side in (others, own))
    print(
        f"{name}: precision {caught}/{caught + false}, recall {caught}/{len(others)}, false alarms {false}/{len(own)}, "
        f"too short {len(rows) - len(told)}; own voice up to {max(own):.2f}, others from {min(others):.2f}"
    )


if __name__ == "__main__":
    main()
