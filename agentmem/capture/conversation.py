"""The end of what the person and the agent said, which is all of a session that a model sees."""

from collections import OrderedDict
from itertools import count

from agentmem.adapters.transcripts.events import Message, Rewind, TranscriptEvent
from agentmem.base.secrets import redact

MOST_CHARACTERS = 40_000
LEAST_CHARACTERS = 500
# A message without words still costs memory, since its id is kept for a rewind.
_MOST_MESSAGES = 5000


class ConversationTail:
    """Holds only the messages that reach into the last MOST_CHARACTERS."""

    def __init__(self) -> None:
        self._messages: OrderedDict[str | int, Message] = OrderedDict()
        self._numbers = count()
        self.size = 0

    def hear(self, entry: TranscriptEvent) -> None:
        if isinstance(entry, Message):
            key = entry.id or next(self._numbers)
            earlier = self._messages.get(key)
            self.size += len(entry.text) - (len(earlier.text) if earlier else 0)
            self._messages[key] = entry
            while self._oldest_is_out_of_reach():
                self.size -= len(self._messages.popitem(last=False)[1].text)
        elif isinstance(entry, Rewind):
            while self._messages:
                key, said = self._messages.popitem()
                self.size -= len(said.text)
                if key == entry.id:
                    break

    def without_secrets(self) -> tuple[str, bool]:
        """The text, and whether it held any. It is cut last, or half a secret could remain."""
        spoken = [said for said in self._messages.values() if said.text.strip()]
        raw = [f"{said.speaker.capitalize()}: {said.text.strip()}" for said in spoken]
        clean = [redact(message) for message in raw]
        return "\n\n".join(clean)[-MOST_CHARACTERS:], clean != raw

    def _oldest_is_out_of_reach(self) -> bool:
        oldest = next(iter(self._messages.values()))
        too_many = len(self._messages) > _MOST_MESSAGES
        return too_many or self.size - len(oldest.text) >= MOST_CHARACTERS
