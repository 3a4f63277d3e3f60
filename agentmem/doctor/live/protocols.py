"""Write a turn as a reply of Anthropic Messages, OpenAI Responses, OpenAI chat or Gemini."""

import json
import uuid
from collections.abc import Callable, Mapping
from typing import Any

from agentmem.adapters.driver import Turn
from agentmem.base.jsondata import JsonObject

# One JSON object, or a list of events to stream.
ResponseBody = JsonObject | list[JsonObject | str]


def _new_id(prefix: str) -> str:
    return f"{prefix}_{uuid.uuid4().hex[:24]}"


def _anthropic(turn: Turn, body: JsonObject) -> ResponseBody:
    block: dict[str, Any] = {"type": "text", "text": turn.text}
    empty, delta = {**block, "text": ""}, {"type": "text_delta", "text": turn.text}
    if turn.tool:
        empty = {"type": "tool_use", "id": _new_id("toolu"), "name": turn.tool, "input": {}}
        block = {**empty, "input": turn.input}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(turn.input)}
    ending = {"stop_reason": "tool_use" if turn.tool else "end_turn", "stop_sequence": None}
    usage = {"input_tokens": 10, "output_tokens": 1}
    message: dict[str, Any] = {"id": _new_id("msg"), "type": "message", "role": "assistant"}
    message |= {"model": body.get("model"), "usage": usage}
    if not body.get("stream"):
        return {**message, **ending, "content": [block]}
    return [
        {"type": "message_start", "message": {**message, "content": [], "stop_reason": None}},
        {"type": "content_block_start", "index": 0, "content_block": empty},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": ending, "usage": usage},
        {"type": "message_stop"},
    ]


def _responses(turn: Turn, _body: JsonObject) -> ResponseBody:
    item: dict[str, Any] = {"call_id": _new_id("call"), "name": turn.tool}
    item |= {"namespace": turn.namespace} if turn.namespace else {}
    if not turn.tool:
        content = [{"type": "output_text", "text": turn.text}]
        item = {"type": "message", "id": _new_id("msg"), "role": "assistant", "content": content}
    elif isinstance(turn.input, str):
        item |= {"type": "custom_tool_call", "input": turn.input}
    else:
        item |= {"type": "function_call", "arguments": json.dumps(turn.input)}
    response = {"id": _new_id("resp")}
    usage = {"input_tokens": 10, "output_tokens": 1, "total_tokens": 11}
    return [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {**response, "usage": usage}},
    ]


def _chat(turn: Turn, body: JsonObject) -> ResponseBody:
    message: dict[str, Any] = {"role": "assistant", "content": turn.text}
    finish = "stop"
    if turn.tool:
        function = {"name": turn.tool, "arguments": json.dumps(turn.input)}
        call = {"index": 0, "id": _new_id("call"), "type": "function", "function": function}
        message, finish = {**message, "content": None, "tool_calls": [call]}, "tool_calls"
    head = {"id": _new_id("chatcmpl"), "created": 0, "model": body.get("model")}
    usage = {"prompt_tokens": 10, "completion_tokens": 1, "total_tokens": 11}
    if not body.get("stream"):
        choice = {"index": 0, "message": message, "finish_reason": finish}
        return {**head, "object": "chat.completion", "choices": [choice], "usage": usage}
    head["object"] = "chat.completion.chunk"
    return [
        {**head, "choices": [{"index": 0, "delta": message, "finish_reason": None}]},
        {**head, "choices": [{"index": 0, "delta": {}, "finish_reason": finish}], "usage": usage},
        "[DONE]",
    ]


def _gemini(turn: Turn, _body: JsonObject) -> JsonObject:
    call = {"functionCall": {"name": turn.tool, "args": turn.input}}
    content = {"role": "model", "parts": [call if turn.tool else {"text": turn.text}]}
    return {
        "candidates": [{"index": 0, "content": content, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": 10, "candidatesTokenCount": 1, "totalTokenCount": 11},
    }


# By the end of the route.
PROTOCOLS: Mapping[str, Callable[[Turn, JsonObject], ResponseBody]] = {
    "/messages": _anthropic,
    "/responses": _responses,
    "/chat/completions": _chat,
    ":generateContent": _gemini,
    ":streamGenerateContent": lambda turn, body: [_gemini(turn, body)],
}


def encode(answer: ResponseBody) -> tuple[str, bytes]:
    """Return the content type and the body of an HTTP response."""
    if isinstance(answer, list):
        return "text/event-stream", "".join(map(_frame, answer)).encode()
    return "application/json", json.dumps(answer).encode()


def _frame(event: JsonObject | str) -> str:
    if isinstance(event, str):
        return f"data: {event}\n\n"
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"
