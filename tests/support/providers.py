"""One mock for each provider of chat completions, with the habits that its documents or source describe.

Each function takes `says`, which gives the model's words for a call, and returns a `reply` for an `Endpoint`.
OpenAI's own types check every well-formed answer, and every request to the mock of OpenAI.
"""

import base64
import io
import json

import numpy as np
import soundfile
from openai.types.chat import ChatCompletion, ChatCompletionChunk
from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming
from openai.types.shared import ErrorObject
from pydantic import TypeAdapter

from tests.support.servers import Raw

# Half a second at 24 kHz. It starts with the bytes of an MP3 frame, as raw samples may.
SPEECH = np.concatenate([[-1025], 8000 * np.sin(np.arange(11_999) / 9)]).astype("<i2")
USAGE = {"prompt_tokens": 300, "completion_tokens": 2, "total_tokens": 302}
_HEAD = {"id": "chatcmpl-1", "created": 1, "model": "served-1"}
_REQUEST = TypeAdapter(CompletionCreateParamsNonStreaming)


def b64(content):
    return base64.b64encode(content).decode()


def speech_file(samples=SPEECH, container="WAV"):
    file = io.BytesIO()
    soundfile.write(file, samples, 24_000, format=container)
    return file.getvalue()


def choice(content, finish_reason="stop", **message):
    return {"index": 0, "finish_reason": finish_reason, "message": {"role": "assistant", "content": content, **message}}


def answer(*choices, is_standard=True):
    body = {**_HEAD, "object": "chat.completion", "choices": list(choices), "usage": USAGE}
    if is_standard:
        ChatCompletion.model_validate(body)
    return Raw(body=body)


def chunk(finish_reason=None, top=None, **delta):
    choices = [{"index": 0, "delta": delta, "finish_reason": finish_reason}] if delta or finish_reason else []
    body = {**_HEAD, "object": "chat.completion.chunk", "choices": choices, **(top or {})}
    ChatCompletionChunk.model_validate(body)
    return body


def stream(*events, ending=b"data: [DONE]\n\n"):
    lines = [b"data: " + json.dumps(event, ensure_ascii=False).encode() + b"\n\n" for event in events]
    return Raw(body=b": waiting\n\n" + b"".join(lines) + ending, headers={"Content-Type": "text/event-stream"})


def error(status, message, code=None, param=None):
    body = ErrorObject(message=message, type="invalid_request_error", code=code, param=param)
    return Raw(status, {"error": body.model_dump()})


def _audio_parts(call):
    contents = [message["content"] for message in call.body["messages"]]
    return [part for parts in contents if isinstance(parts, list) for part in parts if part["type"] != "text"]


def _is_bare(part):
    return part["type"] == "input_audio" and not part["input_audio"]["data"].startswith("data:")


def _speaks(call):
    return "audio" in call.body.get("modalities", ())


def _spoken(data, transcript):
    return {"id": "audio_1", "expires_at": 1, "data": b64(data), "transcript": transcript}


def openai_audio(says):
    def reply(call):
        for message in _REQUEST.validate_python(call.body)["messages"]:
            list(message["content"])  # pydantic checks an iterable only as it is read
        if not (_audio_parts(call) or _speaks(call)):
            words = "This model requires that either input content or output modality contain audio."
            return error(400, words, "invalid_value", "model")
        if "response_format" in call.body:
            words = "Invalid parameter: 'response_format' of type 'json_schema' is not supported with this model."
            return error(400, words, param="response_format")
        if not _speaks(call):
            return answer(choice(says(call)))
        file = speech_file()
        endless = file[:4] + b"\xff" * 4 + file[8:40] + b"\xff" * 4 + file[44:]
        data = {"wav": endless, "pcm16": SPEECH.tobytes(), "flac": speech_file(container="FLAC")}
        return answer(choice(None, audio=_spoken(data[call.body["audio"]["format"]], says(call))))

    return reply


def openai_reasoning(says):
    def reply(call):
        if "max_tokens" in call.body:
            words = "Unsupported parameter: 'max_tokens' is not supported with this model. "
            return error(400, words + "Use 'max_completion_tokens' instead.", "unsupported_parameter", "max_tokens")
        if call.body.get("temperature", 1) != 1:
            words = "Unsupported value: 'temperature' does not support this value. Only the default (1) is supported."
            return error(400, words, "unsupported_value", "temperature")
        return answer(choice(says(call)))

    return reply


def azure(says):
    def reply(call):
        if not call.headers["api-key"]:
            return error(401, "Access denied due to missing subscription key.", "401")
        return answer(choice(says(call)))

    return reply


AZURE_FILTER = error(400, "The response was filtered due to the prompt.", "content_filter", "prompt")


def gemini_error(code, status, message, *details):
    return Raw(code, [{"error": {"code": code, "message": message, "status": status, "details": list(details)}}])


def gemini_quota(period, delay):
    quota = {"quotaId": f"GenerateRequestsPer{period}PerProjectPerModel-FreeTier"}
    return gemini_error(
        429,
        "RESOURCE_EXHAUSTED",
        "You exceeded your current quota, please check your plan and billing details.",
        {"@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": [quota]},
        {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": delay},
    )


def gemini_block(reason):
    return answer({"index": 0, "finish_reason": f"content_filter: {reason}"}, is_standard=False)


def gemini(says):
    def reply(call):
        if "seed" in call.body:
            words = 'Invalid JSON payload received. Unknown name "seed": Cannot find field.'
            return gemini_error(400, "INVALID_ARGUMENT", words)
        if _speaks(call):
            return gemini_error(400, "INVALID_ARGUMENT", "Request contains an invalid argument.")
        return answer(choice(says(call)))

    return reply


def dashscope(says):
    def reply(call):
        if not call.body.get("stream"):
            words = "This model only support stream mode, please enable the stream parameter to access the model."
            return error(400, words, "invalid_parameter_error")
        if not all(part.get("input_audio", {}).get("data", "").startswith("data:") for part in _audio_parts(call)):
            words = "<400> InternalError.Algo.InvalidParameter: The provided URL does not appear to be valid."
            return error(400, words, "invalid_parameter_error")
        if _speaks(call) and call.body["audio"].get("voice") not in ("Cherry", "Ethan"):
            return error(400, "Voice is not supported.", "invalid_parameter_error")
        if isinstance(text := says(call), Raw):
            return text
        events = [chunk(role="assistant", content="")]
        if _speaks(call):
            data = b64(SPEECH.tobytes())
            events += [chunk(audio={"transcript": letter}) for letter in text]
            events += [chunk(audio={"data": data[start : start + 5001]}) for start in range(0, len(data), 5001)]
        else:
            events += [chunk(content=letter) for letter in text]
        counts = [chunk(top={"usage": USAGE})] if call.body.get("stream_options", {}).get("include_usage") else []
        return stream(*events, chunk("stop"), *counts)

    return reply


def vllm_error(message):
    return Raw(400, {"error": {"message": message, "type": "BadRequestError", "param": None, "code": 400}})


def vllm_omni(says, has_second_choice=False):
    def reply(call):
        if not all(_is_bare(part) or part["type"] == "audio_url" for part in _audio_parts(call)):
            return Raw(400, {"object": "error", "message": "Incorrect padding", "type": "BadRequestError", "code": 400})
        speaks = "audio" in call.body.get("modalities", ["audio"])
        if call.body.get("stream"):
            files = [speech_file(part) for part in np.array_split(SPEECH, 3)] * speaks
            sounds = [chunk(top={"modality": "audio"}, content=b64(file)) for file in files]
            return stream(chunk("stop", {"modality": "text"}, content=says(call)), *sounds)
        speech = {"audio": _spoken(speech_file(), "")} if speaks else {}
        if speaks and has_second_choice:
            return answer(choice(says(call)), choice(None, **speech))
        return answer(choice(says(call), reasoning="Perhaps A.", **speech))

    return reply


def llama_cpp(says):
    """Started without an audio projector."""

    def reply(call):
        if _audio_parts(call):
            words = "audio input is not supported - hint: if this is unexpected, you may need to provide the mmproj"
            return Raw(500, {"error": {"code": 500, "message": words, "type": "server_error"}})
        return answer(choice(says(call)))

    return reply


def openrouter_error(status, code, message, **metadata):
    return Raw(status, {"error": {"code": code, "message": message, "metadata": metadata}})


OPENROUTER_FLAG = openrouter_error(403, 403, "Refused", reasons=["violence"], flagged_input="my api key is invalid")


def openrouter(says):
    def reply(call):
        details = [{"type": "reasoning.text", "text": "Perhaps A."}]
        body = answer(choice(says(call), reasoning="Perhaps A.", reasoning_details=details)).body
        return Raw(body=b"\n  \n" + json.dumps(body).encode())  # it keeps the connection alive with blanks

    return reply


def deepseek(says):
    return lambda call: answer(choice(says(call), reasoning_content="Perhaps A."))


def mistral(says):
    thought = {"type": "thinking", "thinking": [{"type": "text", "text": "Perhaps A."}]}
    return lambda call: answer(choice([thought, {"type": "text", "text": says(call)}]), is_standard=False)
