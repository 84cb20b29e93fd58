import json

import pytest

from tide_lab.exchange.importing import read_traces
from tide_lab.masking.masker import mask_text, mask_trace
from tide_lab.masking.rules import MaskingRules
from tide_lab.records.trace import ToolCall, Trace, Turn

RULES = MaskingRules()
HEAD = ["first_name", "last_name", "dob", "phone", "merchant", "amount", "date"]
ROW = ["Zuri", "Okonjo", "1988-03-07", "4155550132", "Blue Bottle", 1988, "2024-05-01"]


def masked(output, answer=""):
    turn = Turn(user="Hi", steps=[ToolCall(name="look", output=output)], answer=answer)
    once = mask_trace(Trace(scenario="s", turns=[turn]), RULES)
    assert mask_trace(once, RULES) == once
    return once.tool_calls[0].output, once.answer


def lines(separator, *rows):
    return "\n".join(separator.join(map(str, row)) for row in rows)


@pytest.mark.parametrize(
    "table",
    [
        {"columns": HEAD, "rows": [ROW]},
        {"columns": [{"name": name} for name in HEAD], "data": [tuple(ROW)]},
        [HEAD, ROW],
        json.dumps({"values": [HEAD, ROW]}),
        "Found 1 row:\n" + lines(",", HEAD, ROW),
        lines("\t", HEAD, ROW),
        lines(" | ", ["", *HEAD, ""], ["", *["---"] * 7, ""], ["", *ROW, ""]),
        lines(" | ", ["Field", "Value"], *zip(HEAD, ROW, strict=True)),
        "<row>" + "".join(f"<{k}>{v}</{k}>" for k, v in zip(HEAD, ROW, strict=True)) + "</row>",
        "Row(" + ", ".join(f"{k}={v!r}" for k, v in zip(HEAD, ROW, strict=True)) + ")",
    ],
)
def test_a_table_is_masked_by_its_columns(table):
    output, answer = masked(table, "Zuri, March 7, 1988")
    assert answer.startswith("[NAME_") and answer.endswith("], [DOB_1]")
    kept = [cell for cell in map(str, ROW) if cell in json.dumps(output)]
    assert kept == ["Blue Bottle", "1988", "2024-05-01"]
    assert all(name in json.dumps(output) for name in HEAD)


def test_numbers_in_rows_are_masked_by_their_column():
    table = {"columns": ["user_id", "count"], "rows": [[7, 7], [8, 7, "a@example.org"]]}
    assert masked(table)[0]["rows"] == [["[ID_1]", 7], ["[ID_2]", 7, "[EMAIL_1]"]]


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        (
            {"dob": {"day": 7, "month": 3, "year": 1988}},
            {"dob": dict.fromkeys(["day", "month", "year"], "[DOB_1]")},
        ),
        ({"dob": [1988, 3, 7]}, {"dob": ["[DOB_1]"] * 3}),
        ({"dob": {"date": "1988-03-07"}}, {"dob": {"date": "[DOB_1]"}}),
        ("{'dob': datetime.date(1988, 3, 7)}", "{'dob': [DOB_1]}"),
    ],
)
def test_a_birth_date_in_parts(output, expected):
    assert masked(output, "7 March 1988") == (expected, "[DOB_1]")


@pytest.mark.parametrize(
    ("field", "value", "expected"),
    [
        ("name", "Sarah Connor", "[NAME_1] [NAME_2]"),
        ("from", "Zuri Okonjo <zo@example.org>", "[NAME_1] [NAME_2] <[EMAIL_1]>"),
        ("from", "Blue Bottle <hello@example.org>", "Blue Bottle <[EMAIL_1]>"),
        ("payer", "Zuri Okonjo", "[NAME_1] [NAME_2]"),
        ("shipping", {"line1": "Calle Mayor 5"}, {"line1": "[ADDRESS_1]"}),
        *((field, "011401533", "[ID_1]") for field in ("routing", "tax_number", "aadhaar", "cpf", "nino")),
        *((field, "p@ss-w0rd", "[SECRET_1]") for field in ("apiKey", "token", "password", "client_secret")),
        ("access_token", "e1." * 200, "[SECRET_1]"),
        ("cvv", 123, "[SECRET_1]"),
        *(("name", name, None) for name in ("Whole Foods", "Emergency Fund", "Joe's Savings", "Max")),
        *(("payer", name, None) for name in ("Aetna", "Northwind Logistics", "Blue Cross", "Acme Payroll")),
        ("merchant", {"id": 7, "name": "Tim Hortons"}, None),
        ("max_tokens", 100000, None),
        ("token", "ETH", None),
        ("next_page_token", "abc123def", None),
        ("due", {"day": 7, "month": 3, "year": 2025}, None),
        ("receipt", {"line1": "2 coffees"}, None),
    ],
)
def test_fields(field, value, expected):
    assert masked({"id": 7, field: value})[0] == {"id": 7, field: expected or value}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I'm Dr. Aisha Khan", "I'm Dr. [NAME_1] [NAME_2]"),
        ("This is Prof Okonjo.", "This is Prof [NAME_1]."),
        ("- **Name:** Anna Schmidt", "- **Name:** [NAME_1] [NAME_2]"),
        ("Thanks,\nMichael Okafor", "Thanks,\n[NAME_1] [NAME_2]"),
        ("My phone number changed to 4155550132", "My phone number changed to [PHONE_1]"),
        ("WhatsApp me on 07700900123", "WhatsApp me on [PHONE_1]"),
        ("my social is 123456789", "my social is [ID_1]"),
        ("NI number QQ 12 34 56 C, thanks", "NI number [ID_1], thanks"),
        ("My driver's license is D1234567.", "My driver's license is [ID_1]."),
        ("CPF: 123.456.789-09", "CPF: [ID_1]"),
        ("cvv 123 for $123", "cvv [SECRET_1] for $123"),
        ("My password is hunter2!x.", "My password is [SECRET_1]."),
        ("I live at 2500 Broadway, New York NY 10025 and pay $900", "I live at [ADDRESS_1] and pay $900"),
        ("My address is 45 Rue de Rivoli, 75001 Paris. Thanks", "My address is [ADDRESS_1]. Thanks"),
        ("Change my address to Calle Mayor 5, Madrid, I moved", "Change my address to [ADDRESS_1], I moved"),
        ("Name: Emergency Fund\nPlan name: Grace Period", None),
        ("Dr Pepper cost $2 and my social budget is 150000", None),
        ("The password is incorrect; a password is 8-12 characters", None),
        ("We will address Step 2 next. The address changed on 3 May", None),
        ("My driver's license was 45.50, and the tax is 125000", None),
        ("| Customer | Spent |\n|---|---|\n| Total | $5 |\n| Kids | Daycare |", None),
        ("Hello, customer\nSure, Happy To Help", None),
    ],
)
def test_cues(text, expected):
    assert mask_text(text, RULES) == (expected or text)


@pytest.mark.parametrize(("name", "hidden"), [("zuri_okonjo", True), ("user_proxy", False)])
def test_the_name_on_a_message_is_learnt(tmp_path, name, hidden):
    answer = f"Hi {name.replace('_', ' ').title()}."
    messages = [{"role": "user", "name": name, "content": "hi"}, {"role": "assistant", "content": answer}]
    (tmp_path / "chat.json").write_text(json.dumps({"messages": messages}))
    (trace,) = read_traces(tmp_path / "chat.json")
    assert trace.answer == ("Hi [NAME_1] [NAME_2]." if hidden else answer)
