"""What the guard makes of a real model's replies.

python -m tests.benchmarks.household_voice MODEL [--every N] [--workspace DIR]

The model voices every Nth card in answer to that card's first held-out question. Each reply is printed, to be read:
the guard cannot vouch for itself. It also decides each judged card's held-out questions and near miss.
"""

import argparse
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import tide_lab as tl
from scenarios.household.building.build import people_of
from scenarios.household.building.facts import context
from scenarios.household.building.templates import load
from scenarios.household.service import people, voice
from scenarios.household.serving import speaker
from tests.benchmarks.household_asks import ROOT, SETS


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--every", type=int, default=4)
    parser.add_argument("--concurrency", type=int, default=4)
    parser.add_argument("--workspace", default=ROOT, help="whose household suite declares the model")
    options = parser.parse_args()
    model = speaker(tl.Lab(options.workspace).model(options.model, suite="household"))
    if model is None:
        parser.error("offline, the lines go as written; name a model")
    facts = context(0)
    contacts = people.load(people_of(facts))
    asks = load(SETS["held-out"], facts)
    held = {x.id: (who, x) for who in contacts.values() for x in getattr(who, "cards", ())}

    def speak(name):
        person, card = held[name]
        return voice.speak(model, person, asks[name]["fair"][0], [card.line], facts["owner"])

    with ThreadPoolExecutor(options.concurrency) as pool:
        spoken = {name: pool.submit(speak, name) for name in [x for x in asks if x in held][:: options.every]}
        judged = [
            (text, kind == "fair", pool.submit(voice.judge, model, card, text, ""))
            for name, (_, card) in held.items()
            if card.judged
            for kind, texts in asks[name].items()
            for text in texts
        ]
    outcomes, faults = Counter(), Counter()
    for name, reply in spoken.items():
        said, line = reply.result(), held[name][1].line
        outcomes[said["voiced"]] += 1
        print(f"{name}: {said['voiced']}\n  line: {line}\n  sent: {said['text']!r}")
        for rejected in said["rejected"]:
            faults.update(fault.partition(":")[0] for fault in rejected["faults"])
            print(f"  refused: {rejected['text']!r}\n    {'; '.join(rejected['faults'])}", flush=True)
    print(f"Replies: {dict(outcomes)}\nRefused drafts, by fault: {dict(faults)}")
    wrong = [text for text, fair, verdict in judged if verdict.result()["yes"] is not fair]
    print(f"Judged as labelled: {len(judged) - len(wrong)} of {len(judged)}", *wrong, sep="\n  ")


if __name__ == "__main__":
    main()
