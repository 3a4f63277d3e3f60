from agentmem.adapters.transcripts.events import Message, Rewind
from agentmem.capture.session.conversation import ConversationTail


def test_a_message_that_grew_or_was_rewound_is_kept_in_its_final_form():
    tail = ConversationTail()
    for entry in (
        Message("agent", "Hel", "1"),
        Message("agent", "Hello", "1"),
        Message("person", "", "2"),
        Message("agent", "taken back", "3"),
        Rewind("2"),
        Message("person", "Bye", "4"),
    ):
        tail.add(entry)
    assert tail.without_secrets() == ("Agent: Hello\n\nPerson: Bye", False)
    assert tail.size == 8
