"""`agentmem capture`, `capture-pr` and `check`."""

from collections.abc import Iterator
from textwrap import indent

from agentmem.adapters.transcripts.file import Transcript
from agentmem.base.errors import Refused, UsageError
from agentmem.base.host import Host
from agentmem.base.settings import CAPTURE_EXCLUDE
from agentmem.base.text import count, one_line
from agentmem.capture import opt_out
from agentmem.capture.contradictions import ContradictionResult, Pair, judge, likely_pairs
from agentmem.capture.github.pull_request import capture_pull_request
from agentmem.capture.log import CaptureResult
from agentmem.capture.session.run import capture_session
from agentmem.cli.command import Args, Result, command, whole_number
from agentmem.cli.commands.maintain.capture_past import capture_past
from agentmem.cli.output import progress
from agentmem.cli_grammar import PAST, arg, flag
from agentmem.installer.status import wired_agents
from agentmem.llm.model import ModelError, NoModel
from agentmem.llm.selection import choose_model
from agentmem.store.store import Store


@command(
    arg(
        "transcript", nargs="?", metavar="TRANSCRIPT", help="a session's transcript, from any agent"
    ),
    PAST,
    arg("--since", default="", metavar="DATE", help="with --past: only sessions from this day on"),
    flag("--yes", "-y", help="with --past: send them without asking"),
    flag("--dry-run", help="ask the model, but save nothing; with --past, only show the cost"),
    flag("--again", help="read from the start, not from where the last capture stopped"),
    arg("--session", default="", help="the session, when the file is a database of many"),
    example="agentmem capture session.jsonl --dry-run\nagentmem capture --past --since 2026-06-01",
)
def capture(args: Args, host: Host) -> Result:
    if args.past and not (args.transcript or args.again or args.session):
        return capture_past(
            host, since=args.since, dry_run=args.dry_run, yes=args.yes, as_json=args.json
        )
    if args.past or args.since or not args.transcript:
        hint = "--since goes with --past; --again and --session go with a transcript."
        raise UsageError("name one TRANSCRIPT, or use --past", hint)
    transcript = Transcript(host.resolve(args.transcript), session=args.session)
    with Store(host, by_agent=True) as store, progress("Capturing"):
        if refusal := opt_out.refusal(store):
            raise refusal
        if opt_out.ran_in_excluded_project(store, transcript.folder()):
            raise Refused(
                "the session ran in a project that is excluded from capture",
                f"`agentmem config {CAPTURE_EXCLUDE.key}` shows the list.",
                code="capture_off",
            )
        result = capture_session(store, transcript, dry_run=args.dry_run, again=args.again)
    lines = [
        *_saved_lines(result, "Would save" if args.dry_run else "Saved"),
        *_skipped_lines(result),
    ]
    return Result(
        {"agent": transcript.agent, **result.to_json()},
        "\n".join(lines),
        ok=result.failure is None,
        warnings=[str(result.failure)] if result.failure else [],
    )


@command(
    arg("number", nargs="?", type=whole_number, metavar="NUMBER", help="default: the workflow's"),
    flag("--dry-run", help="ask the model and show the result, but save nothing"),
    arg("--model", default="", metavar="NAME", help="for this run, as in `agentmem model`"),
    example="GITHUB_TOKEN=$(gh auth token) agentmem capture-pr 42 --dry-run",
)
def capture_pr(args: Args, host: Host) -> Result:
    with progress("Reading the pull request"):
        result, url, opened = capture_pull_request(
            host, args.number, args.model, dry_run=args.dry_run
        )
    verb = "Would propose" if args.dry_run else "Proposed"
    lines = [*(_saved_lines(result, verb) if result.model else ()), *_skipped_lines(result)]
    lines += [f"{'Opened' if opened else 'See'} {url}"] if url else []
    view = "\n".join(lines)
    if host.env.get("GITHUB_ACTIONS"):  # the runner treats `::name::` and `##[name]` as commands
        view = view.replace("::", ": :").replace("##[", "## [")
    return Result({**result.to_json(), "url": url or None, "opened": opened}, view)


@command(
    arg("--limit", type=whole_number, default=100, metavar="N", help="most pairs (default: 100)"),
    example="agentmem check",
)
def check(args: Args, host: Host) -> Result:
    with Store(host) as store, progress("Checking") as advance:
        likely = likely_pairs(store, advance)
    pairs, asked = likely[: args.limit], ""
    result = ContradictionResult([], [])
    if pairs:
        try:
            model = choose_model(host, store.settings, wired=wired_agents(host))
        except ModelError as error:
            result = ContradictionResult([], pairs, error)
        else:
            asked = model.name
            with progress(f"Asking {one_line(asked)}") as advance:
                result = judge(model, pairs, advance)
    left_out = len(likely) - len(pairs)
    data = {
        "contradictions": [pair.to_json() for pair in result.contradictions],
        "unjudged": [pair.to_json() for pair in result.unjudged],
        "judged": len(pairs) - len(result.unjudged),
        "left_out": left_out,
        "model": asked or None,
    }
    failed = result.failure is not None and not isinstance(result.failure, NoModel)
    return Result(
        data,
        "\n".join(_check_lines(result, len(pairs), left_out, asked)),
        ok=not result.contradictions and not failed,
        warnings=[str(result.failure)] if result.failure else [],
    )


def _saved_lines(result: CaptureResult, verb: str) -> Iterator[str]:
    if result.model:
        yield f"Asked {one_line(result.model)}."
    yield f"{verb} {count(len(result.saved), 'memory') + ':' if result.saved else 'nothing.'}"
    for memory in result.saved:
        yield f"  {memory.id} ({memory.type})"
        yield indent(
            f"{memory.title}\n{memory.content}" if result.dry_run else memory.title, " " * 4
        )


def _skipped_lines(result: CaptureResult) -> Iterator[str]:
    return (f"Skipped {what}: {why}." for what, why in result.skipped.items())


def _check_lines(
    result: ContradictionResult, pairs: int, left_out: int, model: str
) -> Iterator[str]:
    for pair in (*result.contradictions, *result.unjudged):
        yield from _pair_lines(pair)
    if not pairs and not left_out:
        yield "No two memories are alike enough to contradict each other."
    if judged := pairs - len(result.unjudged):
        found = count(len(result.contradictions), "contradiction")
        yield f"{found} in {count(judged, 'likely pair')}."
    if model:
        yield f"Asked {one_line(model)}."
    if result.contradictions:
        yield "To settle one: agentmem link RIGHT_ID WRONG_ID --type supersedes"
    if result.unjudged:
        yield f"{count(len(result.unjudged), 'likely pair')} unjudged: they may well agree."
    if left_out:
        yield f"{count(left_out, 'less likely pair')} left out; --limit takes more."


def _pair_lines(pair: Pair) -> Iterator[str]:
    yield f"Contradiction: {one_line(pair.reason)}" if pair.reason else "Unjudged:"
    for memory in (pair.a, pair.b):
        yield f"  {memory.id}: {one_line(memory.title, 80)}"
    yield ""
