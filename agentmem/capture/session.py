"""Capturing one session: first what needs no model, then what a model finds."""

from agentmem.adapters.transcripts.events import (
    CommandRun,
    FileEdit,
    Message,
    ModelInfo,
    TranscriptEvent,
)
from agentmem.adapters.transcripts.file import Transcript
from agentmem.adapters.transcripts.records import without_blocks
from agentmem.base.dates import DAY
from agentmem.base.locks import locked
from agentmem.base.secrets import redact
from agentmem.base.settings import CAPTURE_DAILY_LIMIT, MODEL_TIMEOUT
from agentmem.base.text import printable
from agentmem.capture import facts, log, prompt
from agentmem.capture.activity import Fix, drop_oldest
from agentmem.capture.checkpoint import Checkpoint, checkpoint_path, take_model_run
from agentmem.capture.conversation import LEAST_CHARACTERS, ConversationTail
from agentmem.capture.fixed_commands import keep_used_candidates, save_candidates
from agentmem.capture.handoff import SessionSpan, save_handoff
from agentmem.capture.paths import project_paths
from agentmem.capture.result import CaptureResult
from agentmem.llm.model import LanguageModel, ModelError, NoModel, ask
from agentmem.llm.selection import choose_model
from agentmem.store.context import markup
from agentmem.store.memory import CANDIDATE
from agentmem.store.store import Filter, Store
from agentmem.store.write import trash

_MOST_CANDIDATES = 10
_MODEL = "the model"

_INSTRUCTIONS = f"""\
You keep the long-term memory of a software project. <conversation> is the end of a session \
between a person and a coding agent. <candidates> are commands that failed and then passed: make \
one a fact only if the conversation shows a cause that will bite again.
{facts.RULES}
If the work was left unfinished, say in "handoff" where it stands and what comes next. Otherwise \
"handoff" is null."""

_NOTE = {"type": "string", "maxLength": 4000}
_SCHEMA = {
    "type": "object",
    "required": ["memories"],
    "properties": {
        "memories": facts.FACTS_SCHEMA,
        "handoff": {
            "type": ["object", "null"],
            "required": ["summary"],
            "properties": {"summary": _NOTE, "next_steps": _NOTE},
        },
    },
}


def capture_session(
    store: Store,
    transcript: Transcript,
    *,
    dry_run: bool = False,
    again: bool = False,
    with_model: bool = True,
    retry: bool = True,
) -> CaptureResult:
    """Capture what is new since the last time, or with `again`, all of it.

    Without `retry`, a model that failed is not asked again until the session has gone on.
    """
    report = CaptureResult(dry_run)
    path = checkpoint_path(store, transcript)
    with locked(path.with_suffix(".lock"), wait=turn_time(store)):
        progress = Checkpoint() if again else Checkpoint.load(path, transcript)
        run = _Run(store, transcript, progress, report, path.stem)
        run.without_model()
        if not dry_run:
            progress.save(path)
        if not with_model:
            report.skipped[_MODEL] = "another agent's session started this run"
        elif not retry and progress.tried == progress.worked.position > progress.told.position:
            report.skipped[_MODEL] = "it has already failed on this text"
        else:
            run.with_model()
        if not dry_run:
            progress.save(path)
            log.record(store, transcript.agent, report)
    return report


def turn_time(store: Store) -> int:
    """The seconds that one capture may take, and so also how long the next waits for it."""
    return store.settings.get(MODEL_TIMEOUT) + 120


def _without_our_notes(entry: TranscriptEvent) -> TranscriptEvent:
    """The readers drop injected context where it usually is. This catches it anywhere else."""
    if isinstance(entry, Message):
        return entry._replace(text=without_blocks(entry.text, markup.OPEN.strip("<>")))
    return entry


class _Run:
    def __init__(
        self,
        store: Store,
        transcript: Transcript,
        progress: Checkpoint,
        report: CaptureResult,
        name: str,
    ) -> None:
        self.store = store
        self.transcript = transcript
        self.progress = progress
        self.report = report
        self.talk = ConversationTail()
        ended = transcript.last_written()
        self.span = SessionSpan(name, transcript.started() or ended - DAY, ended)

    def without_model(self) -> None:
        if not self.report.dry_run:
            keep_used_candidates(self.store)
        fixes, went_on = self._read()
        if fixes:
            save_candidates(self.store, fixes, self.report)
        if went_on:
            self._leave_handoff()

    def with_model(self) -> None:
        try:
            if model := self._model():
                self.progress.tried = self.progress.worked.position
                self._consult(model)
        except NoModel as error:
            self.report.skipped[_MODEL] = error.cause
        except ModelError as error:
            self.report.failure = error

    def _read(self) -> tuple[list[Fix], bool]:
        """The commands that were fixed since the last capture, and whether anything happened."""
        progress, work = self.progress, self.progress.work
        fixes: dict[str, Fix] = {}
        went_on, end = False, progress.worked.position
        for position, read in self.transcript.entries(progress.told.position):
            entry = _without_our_notes(read)
            self.talk.hear(entry)
            if position > progress.worked.position:
                end = position
                went_on = went_on or isinstance(entry, Message | CommandRun | FileEdit)
                if isinstance(entry, CommandRun | FileEdit):  # the model's note is now out of date
                    progress.unfinished = ""
                if fix := work.see(entry):
                    fixes[fix.command] = fix
                    drop_oldest(fixes, _MOST_CANDIDATES)
        progress.worked = self.transcript.mark(end)
        here = [
            fix._replace(paths=paths)
            for fix in fixes.values()
            if (paths := project_paths(self.store, fix.paths, work.folder))
        ]
        return here, went_on

    def _model(self) -> LanguageModel | None:
        store, work = self.store, self.progress.work
        if self.talk.size < LEAST_CHARACTERS:
            self.report.skipped[_MODEL] = f"under {LEAST_CHARACTERS} characters of new conversation"
            return None
        using = ModelInfo(work.provider, work.model)
        model = choose_model(store.host, store.settings, self.transcript.agent, using)
        limit = store.settings.get(CAPTURE_DAILY_LIMIT)
        if not take_model_run(store.host, limit):
            self.report.skipped[_MODEL] = f"the limit of {limit} runs a day (capture.daily_limit)"
            return None
        return model

    def _consult(self, model: LanguageModel) -> None:
        reply = ask(model, _INSTRUCTIONS, self._prompt(), _SCHEMA)
        self.report.model = model.name
        with self.report.changes(self.store) as changes:
            deleted = trash.deleted(self.store)
            facts.save_facts(
                changes, reply["memories"], self.report, scope="local", deleted=deleted
            )
        note = reply.get("handoff") or {}
        steps = note.get("next_steps", "").strip()
        written = note.get("summary", "") + (f"\nNext: {steps}" if steps else "")
        unfinished = redact(printable(written)).strip()
        self.progress.told = self.progress.worked
        if unfinished != self.progress.unfinished:
            self.progress.unfinished = unfinished
            self._leave_handoff()

    def _prompt(self) -> str:
        text, had_secrets = self.talk.without_secrets()
        if had_secrets:
            self.report.skipped["what looked like secrets"] = "they are never sent or saved"
        touched = project_paths(self.store, self.progress.work.touched, self.progress.work.folder)
        stored = self.store.stored(Filter(tags=[CANDIDATE], files=touched)) if touched else []
        # A dry run's are only in its report.
        candidates = list(
            {m.id: m for m in (*self.report.saved, *stored) if m.is_candidate}.values()
        )
        parts = (
            prompt.known_section(self.store, text),
            prompt.section("candidates", prompt.shown(candidates[:_MOST_CANDIDATES])),
            prompt.section("files-edited", "\n".join(touched)),
            prompt.section("conversation", text),
        )
        self.store.close()  # hold no cache open while the model thinks
        return "\n\n".join(parts)

    def _leave_handoff(self) -> None:
        progress = self.progress
        save_handoff(self.store, self.span, progress.work, progress.unfinished, self.report)
