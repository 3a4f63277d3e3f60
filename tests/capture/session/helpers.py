from agentmem.store.store import Filter


def of_type(store, kind):
    return store.memories(Filter(type=kind))


def facts(*memories, handoff=None):
    return {"memories": list(memories), "handoff": handoff}
