"""What masking hides, and what it spoils: python -m tests.benchmarks.masking [DATA_FOLDER]

A labelled span counts as hidden only when none of its words of three or more characters is left.
"""

import json
import re
import sys
import time
from collections import Counter
from pathlib import Path

from tide_lab.checking.money.amounts import read_money
from tide_lab.masking.masker import mask_text
from tide_lab.masking.placeholders import PLACEHOLDER
from tide_lab.masking.rules import MaskingRules

DATA = Path(__file__).parents[3] / "shared" / "data"
RULES = MaskingRules()
PERSONAL = {
    "PERSON": "names",
    "STREET_ADDRESS": "addresses",
    "PHONE_NUMBER": "phones",
    "EMAIL_ADDRESS": "emails",
    "CREDIT_CARD": "cards",
    "IBAN_CODE": "IBANs",
    "IP_ADDRESS": "IP addresses",
    "US_SSN": "SSNs",
}
SPARED = {"GPE": "places", "ORGANIZATION": "organisations", "DATE_TIME": "dates"}


def words(text):
    return re.findall(r"\w+", PLACEHOLDER.sub(" ", text))


def amounts(text):
    return [money.text for money in read_money(text)]


def presidio(path):
    """Counters of spans by kind, those hidden, and words outside every span that were masked."""
    spans, hidden, lost, totals = Counter(), Counter(), Counter(), Counter()
    for example in json.loads(path.read_text(encoding="utf-8")):
        text = rest = example["full_text"]
        left = Counter(words(masked := mask_text(text, RULES)))
        for span in example["spans"]:
            start, end = span["start_position"], span["end_position"]
            rest = rest[:start] + " " * (end - start) + rest[end:]
            spans[span["entity_type"]] += 1
            hidden[span["entity_type"]] += not any(left[w] for w in words(span["entity_value"]) if len(w) > 2)
        lost += Counter(words(rest)) - left
        totals["words"] += len(words(rest))
        totals["amounts changed"] += amounts(text) != amounts(masked)
    return spans, hidden, lost, totals


def tau_answers(path):
    """Each answer is masked alone. Words that the file's customer records hold are personal."""
    records = json.loads(path.read_text(encoding="utf-8"))
    fields = (
        r'(?:first_name|last_name|address\d|city|zip|dob|email|user_id|reservation_id)\\*": \\*"([^"\\]+)'
    )
    personal = {word for value in re.findall(fields, json.dumps(records)) for word in words(value.lower())}
    personal |= {part for word in personal for part in word.split("_")}
    lost, totals = Counter(), Counter()
    for message in (message for record in records for message in record["traj"]):
        if message["role"] == "assistant" and (text := message.get("content")):
            masked = mask_text(text, RULES)
            others = Counter(word for word in words(text) if word.lower() not in personal)
            lost += others - Counter(words(masked))
            totals["words"] += others.total()
            totals["amounts changed"] += amounts(text) != amounts(masked)
    return lost, totals


def report(lost, totals):
    print(
        f"  other words masked: {lost.total()} of {totals['words']:,}, {lost.total() / totals['words']:.2%}"
    )
    print(f"    most often: {', '.join(word for word, _ in lost.most_common(12))}")
    print(f"  texts with an amount changed: {totals['amounts changed']}")


def main(data):
    if not (labelled := data / "masking/presidio/even-templates.json").is_file():
        sys.exit(f"{labelled} is missing; name the folder that holds masking/ and traces/")
    mask_text("Sarah Connor", RULES)  # loads the lists
    began = time.process_time()
    spans, hidden, lost, totals = presidio(labelled)
    print(f"presidio-research's invented texts, in {time.process_time() - began:.2f} s")
    for verb, kinds in (("hidden", PERSONAL), ("masked, inside an address or not", SPARED)):
        for kind, name in kinds.items():
            print(f"  {name} {verb}: {hidden[kind]} of {spans[kind]}, {hidden[kind] / spans[kind]:.0%}")
    report(lost, totals)
    print("tau-bench's answers")
    report(*tau_answers(data / "traces/tau-bench/gpt-4o-airline.json"))


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else DATA)
