"""A suite whose truth is known: the agent says whether it is right, and the judge errs at a set rate."""

from tide_lab.records.label import Label

AGENT = """
    import collections, random
    asked = collections.Counter()

    def agent(messages):
        question, settings = messages[0]["content"], tl.settings()
        number = int(question.split()[-1])
        asked[question, settings["skill"]] += 1
        luck = random.Random(f"{question} {asked[question, settings['skill']] * (number % 4 == 0)}")
        right = luck.random() < settings["skill"] and number not in settings["breaks"]
        padding = " Indeed." * luck.randrange(30)
        return f"{'Right' if right else 'Wrong'} about {number}, at {settings['skill']}.{padding}"
"""
JUDGE = """
    import collections, json, random
    asked = collections.Counter()

    def judge(request):
        answer = json.loads(request.messages[0]["content"])["turns"][0]["answer"]
        asked[answer] += 1
        errs = random.Random(f"{answer} {asked[answer]}").random() < ERRORS
        verdict = "pass" if ("Right" in answer) != errs else "fail"
        return json.dumps({"critique": "It <b>seems</b> so.", "verdict": verdict})
"""
TOML = """
    [settings]
    skill = 0.55
    breaks = []
    [judges.overall]
    brief = "brief.md"
    model = "offline"
    stand_in = "judge:judge"
"""


def write_suite(make_suite, size=150, errors=0.1):
    questions = [
        {
            "question": f"Question {n}",
            "moment": "2026-01-05T09:00:00+00:00",  # part of the hash, so the same answer gets the same verdict
            "dimensions": {"job": ("bills", "saving", "</script>")[n % 3], "tone": "ab"[n % 2]},
        }
        for n in range(size)
    ]
    files = {"judge.py": JUDGE.replace("ERRORS", str(errors)), "brief.md": "Is it right?"}
    return make_suite(AGENT, questions, TOML, files=files)


def label(lab, run, drawn=None, labeller="first", by="person", question="overall", wrong=()):
    """Labels a set's traces, or all, truly but for the scenarios in `wrong`."""
    rows = [run.rows[item.scenario, item.repeat] for item in drawn.items] if drawn else run.rows.values()
    lab.workspace.labels.add(
        Label(
            hash=row.hash,
            question=question,
            labeller=labeller,
            by=by,
            verdict="pass" if ("Right" in row.answer) != (row.scenario in wrong) else "fail",
            note="As the answer says.",
            label_set=drawn and drawn.name,
            run=run.name,
            scenario=row.scenario,
            repeat=row.repeat,
        )
        for row in rows
    )
