"""Every question that is put to git. Only code that changes a repository runs git by itself."""

from agentmem.base.errors import AgentmemError


class GitError(AgentmemError):
    """Git is missing, failed or timed out."""

    code = "git"
    # Its exit status, if it ran to the end.
    status: int | None = None
