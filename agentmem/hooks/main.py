"""`agentmem hook AGENT EVENT`: read the payload, handle the event, and print the reply.

Whatever goes wrong, the agent gets its neutral reply and exit code 0.
"""

import io
import json
import os
import sys
from contextlib import suppress
from typing import Any, BinaryIO, NoReturn

from agentmem.adapters import registry
from agentmem.adapters.events import INSIDE_AGENTMEM, NOTHING, Event, Reply
from agentmem.base.errors import Invalid, TooLarge
from agentmem.base.host import Host
from agentmem.base.limits import HOOK_PAYLOAD
from agentmem.hooks import failure_log

_UNAVAILABLE = "agentmem: memory is unavailable in this session. Run `agentmem doctor`."


def run_hook(words: list[str], already_read: bytes = b"", *, printed: bool = False) -> NoReturn:
    """Answer one event from stdin, then end the process with exit code 0.

    `already_read` is the start of stdin. For `printed`, see `answer`.
    """
    try:
        agent, event_name = [*(word for word in words if word != "--json"), "", ""][:2]
        stdin: BinaryIO = sys.stdin.buffer
        if already_read:
            stdin = io.BytesIO(already_read + stdin.read(HOOK_PAYLOAD.most))
        if text := answer(Host.current(), agent, event_name, stdin, printed=printed):
            print(text, flush=True)
    finally:
        os._exit(0)  # also skips interpreter shutdown, which is slow


def answer(
    host: Host, agent: str, event_name: str, stdin: BinaryIO, *, printed: bool = False
) -> str:
    """Return the text to print, in the agent's format, for the payload on `stdin`.

    `printed` means that a server's reply is out, but the server may have saved nothing. The event
    is then recorded, and gets no second reply.
    """
    sender = registry.find(agent)
    if sender is None:
        return ""
    payload: dict[str, Any] = {}
    data, event, reply = b"", None, NOTHING
    try:
        data = b"{}" if stdin.isatty() else stdin.read(HOOK_PAYLOAD.most + 1)
        payload = parse_payload(data)
        sender = registry.sender(agent, payload, host) or sender
        event = sender.protocol.read_event(event_name, payload, host)
        if event and not host.env.get(INSIDE_AGENTMEM):
            # Imported here, so that a broken installation still gives the neutral reply.
            from agentmem.hooks.dispatch import respond, start_capture  # noqa: PLC0415
            from agentmem.hooks.request import Request  # noqa: PLC0415

            request = Request(host, event._replace(takes_context=False) if printed else event)
            try:
                reply = respond(request)
            finally:  # a run with capture off must be recorded even if the store fails
                start_capture(request)
    except Exception as error:
        failure_log.record(host, agent, event_name, error)
        if isinstance(error, TooLarge) and not payload and not host.env.get(INSIDE_AGENTMEM):
            from agentmem.guards.calls.large_payload import answer_unread  # noqa: PLC0415

            return answer_unread(host, agent, event_name, data, error)
        if event and reply == NOTHING:
            reply = _unavailable_notice(host, event)
    return "" if printed else sender.protocol.format_reply(event_name, reply, payload)


def parse_payload(data: bytes) -> dict[str, Any]:
    HOOK_PAYLOAD.check(len(data), "the payload")
    try:
        payload = json.loads(data) if data.strip() else {}
    except RecursionError:
        raise TooLarge("the payload is nested too deeply") from None
    except ValueError as error:
        raise Invalid(f"the payload is not JSON ({error})") from None
    if not isinstance(payload, dict):
        raise Invalid("the payload is not a JSON object")
    return payload


def _unavailable_notice(host: Host, event: Event) -> Reply:
    """Tell the person, once a session, that the hook failed.

    Without a notice, a failure would look like having no memories.
    """
    with suppress(Exception):
        from agentmem.state.sessions import open_session  # noqa: PLC0415

        with open_session(host, event) as session:
            if session.first_time("unavailable"):
                return Reply("nothing", notice=_UNAVAILABLE)
    return NOTHING
