"""Work out which calls of a command line must have succeeded, if the whole line did."""

from agentmem.guards.effects import ProgramCall

_BRANCHING = frozenset("! if then elif else while until for do case function".split())


class StatusTracker:
    """Follows one list of commands. `a && b` proves both, `a; b` and `a | b` only `b`."""

    def __init__(self) -> None:
        # The operator that follows the last command.
        self.operator = ";"
        self._earlier_lists: list[ProgramCall] = []
        self._earlier_pipelines: list[ProgramCall] = []
        self._pipeline: list[ProgramCall] = []
        # The operator before the current pipeline, or "!" if its status is hidden.
        self._opened_by = ";"
        self._exits_on_error = False
        self._pipefail = False

    def add(self, words: list[str], calls: list[ProgramCall]) -> None:
        """Record the next command or group, with the calls that its own success proves."""
        if self.operator != "|":
            self._start_pipeline()
        elif not self._pipefail:
            self._pipeline = []
        if words[:1] == ["set"]:
            self._set_options(words[1:])
        elif _BRANCHING.intersection(words[:1]):
            self._opened_by, self._exits_on_error = "!", False
        if self._opened_by not in ("||", "!"):
            self._pipeline += calls
        self.operator = ""

    def separate(self, operator: str) -> None:
        """Record an operator. A line break after `&&` or `|` only continues the line."""
        self.operator = self.operator or {"\n": ";", "|&": "|"}.get(operator, operator)

    def proven(self) -> list[ProgramCall]:
        last_list = [] if self.operator == "&" else self._earlier_pipelines + self._pipeline
        return self._earlier_lists + last_list

    def _start_pipeline(self) -> None:
        if self.operator == "&&":
            self._earlier_pipelines += self._pipeline
        else:
            # `set -e` ignores a failure before `&&`, so only a list of one pipeline is proven.
            if self._exits_on_error and self.operator == self._opened_by == ";":
                self._earlier_lists += self._pipeline
            self._earlier_pipelines = []
        self._pipeline, self._opened_by = [], self.operator

    def _set_options(self, args: list[str]) -> None:
        on = True
        for word in args:
            is_option = word.startswith(("-", "+"))
            on = word[0] == "-" if is_option else on
            if word == "errexit" or (is_option and "e" in word):
                self._exits_on_error = on
            elif word == "pipefail":
                self._pipefail = on
