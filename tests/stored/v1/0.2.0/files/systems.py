"""A user's own model, judge and duplex system. Each notes its calls in calls.jsonl.

A judge's cache is named after this file's text, so a stored copy must never be edited.
"""

import json
import zlib

import soundfile


def note(**call):
    with open("calls.jsonl", "a") as log:
        log.write(json.dumps(call) + "\n")


def pick(values, text):
    return values[zlib.crc32(text.encode()) % len(values)]


def model(uid, prompt, options):
    note(uid=uid, prompt=prompt)
    return pick(options, uid)


def speaker(uid, options, history):
    note(uid=uid, history=[turn["text"] for turn in history])
    samples, rate = soundfile.read("reply.wav", frames=800 + zlib.crc32(uid.encode()) % 800)
    return {"text": pick(options, uid), "audio": {"array": samples, "sampling_rate": rate}}


def judge(prompt, fields):
    note(prompt=prompt)
    return {key: pick(values, prompt) for key, values in fields.items()}


class Talker:
    """Speaks after each silence of half a second, and stops at any sound."""

    def __init__(self, uid):
        note(uid=uid)
        self.quiet_chunks = None

    def process(self, chunk):
        if chunk.std() > 0.01:
            self.quiet_chunks = 0
            return "stop"
        if self.quiet_chunks is not None:
            self.quiet_chunks += 1
        return soundfile.read("reply.wav", dtype="int16")[0] if self.quiet_chunks == 6 else None
