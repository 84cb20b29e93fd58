"""A plain table of questions, answers and scores: a row is a trace."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

from tide_lab.exchange.conversation import calls_since_question
from tide_lab.exchange.frameworks import ANSWERS, QUESTIONS, as_text, messages_in
from tide_lab.exchange.messages import history_of, is_message
from tide_lab.exchange.scores import SCORE_NAMES
from tide_lab.exchange.source import ParsedTrace, Reader, Source
from tide_lab.exchange.tables.cells import CellError, StoredNumber, plain_name, quoted, read_flag
from tide_lab.exchange.tables.dates import read_moments
from tide_lab.exchange.tables.numbers import read_numbers
from tide_lab.exchange.values import BadRecord, as_id, as_reference, at, first, parsed, score, short_fields
from tide_lab.records.base import with_zone
from tide_lab.records.trace import Message, ModelCall, Score, Trace, Turn

# In order of preference. Beside a prediction or a response, 'answer' is usually the right answer, not the model's.
_NAMES = {
    "question": "question input prompt query user_input user_message instruction request questions inputs",
    "answer": "actual_output model_output model_answer prediction response completion reply output answer "
    "answers outputs",
    "expected": "expected expected_answer expected_output expected_response reference reference_answer "
    "reference_output reference_outputs ground_truth gold gold_answer golden_answer correct_answer ideal target",
    "score": " ".join(SCORE_NAMES),
    "id": "scenario id scenario_id question_id task_id case_id test_id trace_id",
    "repeat": "repeat trial epoch",
    "time": "moment timestamp time created_at date",
    "cost": "cost_usd cost",
    "account": "account account_id user_id",
    "model": "model",
    "stand_in": "stand_in",
}
_TOTALS = ("total", "totals", "sum", "average", "mean")
# What an exported table has worked out from a trace, and so is no dimension of it.
_DERIVED = (
    *(
        "passed",
        "critique",
        "replay",
        "turns",
        "tool_calls",
        "input_tokens",
        "output_tokens",
        "seconds",
        "hash",
    ),
    *("fault", "grader", "score_low", "score_high", "conversation"),
)


def _candidates(keys: Any) -> dict[str, list[str]]:
    plain = {plain_name(key.partition("(")[0]): key for key in reversed(list(keys))}
    found = {
        part: [plain[name] for name in map(plain_name, names.split()) if name in plain]
        for part, names in _NAMES.items()
    }
    return {part: columns for part, columns in found.items() if columns}


def _columns(keys: dict[str, None], is_ours: bool, source: Source) -> dict[str, str]:
    """Where the choice of a column was a guess, a note says so."""
    candidates = _candidates(keys)
    if is_ours:
        candidates |= {part: [part] for part in ("question", "answer", "score") if part in keys}
    if "expected" not in candidates:  # beside the model's output, 'answer' is the right one
        others = [key for key in candidates.get("answer", [])[1:] if plain_name(key) in ("answer", "answers")]
        candidates |= {"expected": others} if others and not is_ours else {}
    instruction, material = _find(keys, "instruction"), _find(keys, "input") or _find(keys, "context")
    if instruction and material and candidates["question"][0] in (instruction, material):
        candidates |= {
            "question": [instruction],
            "material": [material],
        }  # as in Alpaca: the two make the question
    source.scores |= keys
    if source.score:
        candidates["score"] = [next((key for key in keys if plain_name(key) == plain_name(source.score)), "")]
        source.scores |= {source.score: None} if candidates["score"][0] else {}
    for part, cure in (("question", "rename"), ("answer", "rename"), ("score", "use --score, or rename")):
        if len(rivals := candidates.get(part, [])) > 1:
            chosen = f"The {part} is the column {quoted(rivals[0])}, not {quoted(rivals[1])}"
            source.note(f"{chosen}; if that is wrong, {cure} a column.")
    if "score" not in candidates and not is_ours and len(keys) > len(candidates):
        source.note("No column is named like a score; --score COLUMN makes one the grade.")
    return {part: columns[0] for part, columns in candidates.items()}


def _find(keys: dict[str, None], name: str) -> str | None:
    return next((key for key in keys if plain_name(key) == name), None)


def _text(cell: Any, role: str, names: tuple[str, ...], source: Source) -> str | None:
    """A cell may hold messages, or an object with the text as its one field."""
    value = parsed(cell)
    if _holds_messages(value):
        said = [one.text for one in messages_in(value, role, source.skipped) if one.role == role and one.text]
        cell = said[-1] if said else cell
    elif isinstance(value, dict) and len(value) == 1 and isinstance(text := first(value, *names), str):
        cell = text
    return None if cell in (None, "") else as_text(cell)


def _holds_messages(value: Any) -> bool:
    listed = first(value, "messages") or at(value, "choices.0.message") or value
    return is_message(listed) or (isinstance(listed, list) and bool(listed) and all(map(is_message, listed)))


def _pairs(cell: Any) -> list[Message]:
    """Alpaca's `history`: the earlier questions, each with its answer."""
    pairs = parsed(cell)
    if not isinstance(pairs, list) or not all(isinstance(pair, list) and len(pair) == 2 for pair in pairs):
        return []
    return [
        message
        for asked, said in pairs
        for message in (
            Message(role="user", content=as_text(asked)),
            Message(role="assistant", content=as_text(said)),
        )
    ]


def _rows(source: Source) -> Iterator[dict[str, Any]]:
    for record in source.records():
        if not isinstance(record, dict):
            raise BadRecord("this is not an object with a question and an answer; mend or remove it")
        yield record


def lacking(source: Source) -> list[str]:
    """Which of the two columns that it needs has no value in the first rows."""
    found = _candidates([key for record in source.sample if isinstance(record, dict) for key in record])
    return [part for part in ("question", "answer") if part not in found]


def _is_summary_row(row: dict[str, Any], columns: dict[str, str]) -> bool:
    """A row of totals or units, whose other cells must not be read as a trace's."""
    question, answer = (row.get(columns[part]) in (None, "") for part in ("question", "answer"))
    return answer and (question or plain_name(str(row[columns["question"]])) in _TOTALS)


def _read(source: Source) -> Iterator[ParsedTrace]:
    keys = {key: None for row in _rows(source) for key in row}
    is_ours = {"hash", "stand_in"} <= keys.keys()
    columns = _columns(keys, is_ours, source)
    scores, times, costs, repeats = _typed_columns(source, columns)
    used = {*columns.values(), *(_DERIVED if is_ours else ())}
    used -= {columns.get("expected")}  # a short one, such as a class, is also a dimension
    wrapped = plain_name(columns["answer"]) == "outputs"  # elsewhere, an object is the answer itself
    for index, row in enumerate(_rows(source)):
        if _is_summary_row(row, columns):
            source.skipped["rows with no question and no answer"] += 1
            continue
        cells = {part: row.get(column) for part, column in columns.items()}
        question = _text(cells["question"], "user", QUESTIONS if wrapped else (), source)
        answer = _text(cells["answer"], "assistant", ANSWERS if wrapped else (), source)
        if material := _text(cells.get("material"), "user", (), source):
            question = "\n\n".join(filter(None, [question, material]))
        turn = Turn(user=question, answer=answer)
        if _holds_messages(parsed(cells["answer"])):
            turn.steps += calls_since_question(messages_in(cells["answer"], "assistant", Counter()))
        stand_in = as_id(cells.get("stand_in")).lower() == "true"
        if cells.get("model") or stand_in:
            turn.steps.append(
                ModelCall(model=as_id(cells.get("model")), text=answer or "", stand_in=stand_in)
            )
        sent = (
            messages_in(cells["question"], "user", Counter())
            if _holds_messages(parsed(cells["question"]))
            else []
        )
        trace = Trace(
            system="\n\n".join(said.text for said in sent if said.role == "system"),
            history=history_of(sent) or _pairs(row.get("history")),
            scenario=as_id(cells.get("id")),
            repeat=max(int(repeats[index] or 0), 0),
            turns=[turn],
            expected=as_reference(cells.get("expected")),
            reward=scores[index],
            moment=times[index] and with_zone(times[index]),
            reported_cost_usd=None if costs[index] is None else float(costs[index]),
            dimensions=short_fields(row, used),
        )
        others = short_fields(
            row, {columns["question"], columns["answer"], columns.get("id", ""), columns.get("material", "")}
        )
        yield ParsedTrace(trace, as_id(cells.get("account")) or None, context=others)


def _typed_columns(source: Source, columns: dict[str, str]) -> list[list[Any]]:
    """The scores, times, costs and repeats. Each column is parsed whole, to resolve ambiguous cells."""
    cure = "write it as 2025-03-31"
    readers: dict[str, Callable[[list[str]], list[Any]]] = {
        "score": _scores,
        "time": lambda texts: read_moments(texts, None, cure),
        "cost": lambda texts: read_numbers(texts, None, None),
        "repeat": lambda texts: read_numbers(texts, None, None),
    }
    places, texts = [], {part: list[str]() for part in readers}
    for row in _rows(source):
        places.append(source.place)
        cells = {} if _is_summary_row(row, columns) else row
        for part, column in texts.items():
            value = cells.get(columns[part]) if part in columns else None
            is_number = isinstance(value, int | float) and not isinstance(value, bool) and value == value
            column.append(
                StoredNumber(value) if is_number else value if isinstance(value, str) else as_id(value)
            )
    settled = []
    for part, read in readers.items():
        try:
            settled.append(read(texts[part]))
        except CellError as error:
            source.place = f"{places[error.index]}, column '{columns[part]}'"
            other = f", or rename the column if it holds no {part}"
            raise BadRecord(str(error) + other) from None
    return settled


def _scores(texts: list[str]) -> list[Score | None]:
    words = [_word(text) for text in texts]
    numbers = read_numbers(
        [text if word is None else "" for text, word in zip(texts, words, strict=True)], None, None
    )
    for index, value in enumerate(numbers):
        if value is not None and not 0 <= value <= 1:
            cure = "rescale the column, or give reward and reward_range under [import] in a suite.toml"
            raise CellError(index, f"{quoted(texts[index])} is not a score from 0 to 1; {cure}")
    return [
        word or (None if n is None else Score.of(float(n))) for word, n in zip(words, numbers, strict=True)
    ]


def _word(text: str) -> Score | None:
    if any(map(str.isdigit, text)):
        return None
    try:
        return None if (flag := read_flag(text)) is None else Score.of(float(flag))
    except ValueError:
        try:
            return score(text)
        except BadRecord:
            return None


READER = Reader("table", lambda source: not lacking(source), _read)
