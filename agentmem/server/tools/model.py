"""The MCP tools that list and choose the language model."""

from agentmem.llm.backends import describe, switch
from agentmem.server.tool import Answer, ToolCall, text, tool


@tool("List the language-model back ends that agentmem can use.", {}, effect="reads", core=False)
def model_list(call: ToolCall) -> Answer:
    data = describe(call.host)
    lines = [
        f"- {row['name']}{'' if row['configured'] else ' (not configured)'}: {row['detail']}"
        for row in data["models"]
    ]
    return Answer("\n".join([f"In use: {data['current']}", *lines]), data)


@tool(
    "Choose which configured back end reads the person's sessions. Only when they ask for it.",
    {"name": text("A back end from model_list, or BACKEND:MODEL")},
    required=("name",),
    effect="destroys",
    core=False,
)
def model_set(call: ToolCall) -> Answer:
    switch(call.host, call.arguments["name"], by_agent=True)
    data = describe(call.host)
    return Answer(f"The model is now {data['current']}.", data)
