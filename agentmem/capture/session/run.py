"""Capture one session: first the steps that need no model, then the facts a model extracts."""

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
from agentmem.capture.paths import project_paths
from agentmem.capture.result import CaptureResult
from agentmem.capture.session.activity import FixedCommand, drop_oldest
from agentmem.capture.session.checkpoint import Checkpoint, checkpoint_path, reserve_model_run
from agentmem.capture.session.conversation import MIN_CHARACTERS, ConversationTail
from agentmem.capture.session.fixed_commands import keep_used_candidates, save_candidates
from agentmem.capture.session.handoff import SessionSpan, save_handoff
from agentmem.llm.model import LanguageModel, ModelError, NoModel, ask
from agentmem.llm.selection import choose_model
from agentmem.store.context import markup
from agentmem.store.memory import CANDIDATE
from agentmem.store.store import Filter, Store
from agentmem.store.write import trash

_MAX_CANDIDATES = 10
_MODEL_LABEL = "the model"

_INSTRUCTIONS = f"""\
You keep the long-term memory of a software project. <conversation> is the end of a session \
between a person and a coding agent. <candidates> are commands that failed and then passed: make \
one a fact only if the conversation shows a cause that will bite again.
{facts.RULES}
If the work was left unfinished, say in "handoff" where it stands and what comes next. Otherwise \
"handoff" is null."""

_TEXT_SCHEMA = {"type": "string", "maxLength": 4000}
_SCHEMA = {
    "type": "object",
    "required": ["memories"],
    "properties": {
        "memories": facts.FACTS_SCHEMA,
        "handoff": {
            "type": ["object", "null"],
            "required": ["summary"],
            "properties": {"summary": _TEXT_SCHEMA, "next_steps": _TEXT_SCHEMA},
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
    """Capture what is new since the last checkpoint, or with `again`, the whole transcript.

    Without `retry`, a model that failed is not asked again until the transcript has grown.
    """
    report = CaptureResult(dry_run)
    path = checkpoint_path(store, transcript)
    with locked(path.with_suffix(".lock"), wait=capture_timeout(store)):
        checkpoint = Checkpoint() if again else Checkpoint.load(path, transcript)
        run = _CaptureRun(store, transcript, checkpoint, report, path.stem)
        run.scan_transcript()
        if not dry_run:
            checkpoint.save(path)
        if not with_model:
            report.skipped[_MODEL_LABEL] = "another agent's session started this run"
        elif not retry and _model_already_failed(checkpoint):
            report.skipped[_MODEL_LABEL] = "it has already failed on this text"
        else:
            run.extract_with_model()
        if not dry_run:
            checkpoint.save(path)
            log.record(store, transcript.agent, report)
    return report


def capture_timeout(store: Store) -> int:
    """Return the seconds that one capture may take, and that the next waits for its lock."""
    return store.settings.get(MODEL_TIMEOUT) + 120


def _model_already_failed(checkpoint: Checkpoint) -> bool:
    """Whether a model was asked about the transcript as it is now, and gave no answer."""
    return checkpoint.attempted_to == checkpoint.scanned_to.position > checkpoint.sent_to.position


def _without_injected_context(entry: TranscriptEvent) -> TranscriptEvent:
    """Remove agentmem's own context blocks from a message.

    Transcript readers drop them from the usual places. This catches them anywhere else.
    """
    if isinstance(entry, Message):
        return entry._replace(text=without_blocks(entry.text, markup.OPEN.strip("<>")))
    return entry


class _CaptureRun:
    """The steps of one capture, which update the checkpoint and the report."""

    def __init__(
        self,
        store: Store,
        transcript: Transcript,
        checkpoint: Checkpoint,
        report: CaptureResult,
        name: str,
    ) -> None:
        self.store = store
        self.transcript = transcript
        self.checkpoint = checkpoint
        self.report = report
        self.conversation = ConversationTail()
        ended = transcript.last_written()
        self.span = SessionSpan(name, transcript.started() or ended - DAY, ended)

    def scan_transcript(self) -> None:
        """Read new events, and save the candidates and the handoff. No model is used."""
        if not self.report.dry_run:
            keep_used_candidates(self.store)
        fixes, has_new_events = self._read_new_events()
        if fixes:
            save_candidates(self.store, fixes, self.report)
        if has_new_events:
            self._save_handoff()

    def extract_with_model(self) -> None:
        """Save the facts that a model finds. Its errors go to the report."""
        try:
            if model := self._choose_model():
                self.checkpoint.attempted_to = self.checkpoint.scanned_to.position
                self._ask_model(model)
        except NoModel as error:
            self.report.skipped[_MODEL_LABEL] = error.cause
        except ModelError as error:
            self.report.failure = error

    def _read_new_events(self) -> tuple[list[FixedCommand], bool]:
        """Return the commands fixed since the last capture, and whether anything happened."""
        checkpoint, activity = self.checkpoint, self.checkpoint.activity
        fixes: dict[str, FixedCommand] = {}
        has_new_events, end = False, checkpoint.scanned_to.position
        for position, raw in self.transcript.entries(checkpoint.sent_to.position):
            entry = _without_injected_context(raw)
            self.conversation.add(entry)
            if position > checkpoint.scanned_to.position:
                end = position
                has_new_events |= isinstance(entry, Message | CommandRun | FileEdit)
                if isinstance(entry, CommandRun | FileEdit):  # the model's summary is outdated
                    checkpoint.unfinished = ""
                if fix := activity.record(entry):
                    fixes[fix.command] = fix
                    drop_oldest(fixes, _MAX_CANDIDATES)
        checkpoint.scanned_to = self.transcript.mark(end)
        in_project = [
            fix._replace(paths=paths)
            for fix in fixes.values()
            if (paths := project_paths(self.store, fix.paths, activity.folder))
        ]
        return in_project, has_new_events

    def _choose_model(self) -> LanguageModel | None:
        """Return the model and count a run, or None if this run should not use one."""
        store, activity = self.store, self.checkpoint.activity
        if self.conversation.size < MIN_CHARACTERS:
            self.report.skipped[_MODEL_LABEL] = (
                f"under {MIN_CHARACTERS} characters of new conversation"
            )
            return None
        session_model = ModelInfo(activity.provider, activity.model)
        model = choose_model(store.host, store.settings, self.transcript.agent, session_model)
        limit = store.settings.get(CAPTURE_DAILY_LIMIT)
        if not reserve_model_run(store.host, limit):
            self.report.skipped[_MODEL_LABEL] = (
                f"the limit of {limit} runs a day (capture.daily_limit)"
            )
            return None
        return model

    def _ask_model(self, model: LanguageModel) -> None:
        reply = ask(model, _INSTRUCTIONS, self._build_prompt(), _SCHEMA)
        self.report.model = model.name
        with self.report.changes(self.store) as changes:
            deleted = trash.deleted(self.store)
            facts.save_facts(
                changes, reply["memories"], self.report, scope="local", deleted=deleted
            )
        handoff = reply.get("handoff") or {}
        steps = handoff.get("next_steps", "").strip()
        summary = handoff.get("summary", "") + (f"\nNext: {steps}" if steps else "")
        unfinished = redact(printable(summary)).strip()
        self.checkpoint.sent_to = self.checkpoint.scanned_to
        if unfinished != self.checkpoint.unfinished:
            self.checkpoint.unfinished = unfinished
            self._save_handoff()

    def _build_prompt(self) -> str:
        text, had_secrets = self.conversation.without_secrets()
        if had_secrets:
            self.report.skipped["what looked like secrets"] = "they are never sent or saved"
        touched = project_paths(
            self.store, self.checkpoint.activity.touched, self.checkpoint.activity.folder
        )
        stored = self.store.stored(Filter(tags=[CANDIDATE], files=touched)) if touched else []
        # In a dry run, new candidates are only in the report, not in the store.
        candidates = list(
            {m.id: m for m in (*self.report.saved, *stored) if m.is_candidate}.values()
        )
        parts = (
            prompt.known_section(self.store, text),
            prompt.section("candidates", prompt.render_memories(candidates[:_MAX_CANDIDATES])),
            prompt.section("files-edited", "\n".join(touched)),
            prompt.section("conversation", text),
        )
        self.store.close()  # do not keep the index open during the slow model call
        return "\n\n".join(parts)

    def _save_handoff(self) -> None:
        checkpoint = self.checkpoint
        save_handoff(self.store, self.span, checkpoint.activity, checkpoint.unfinished, self.report)
