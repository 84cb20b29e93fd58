from unicodedata import normalize

import pytest

from tests.masking.test_masking import RULES, masked, trace_of
from tide_lab.masking import lexicon
from tide_lab.masking.masker import mask_text, mask_trace
from tide_lab.masking.rules import MaskingRules

FULL = "[NAME_1] [NAME_2]"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("This is Dana Whitfield", f"This is {FULL}"),
        ("i'm dana whitfield and i need help", f"i'm {FULL} and i need help"),
        ("SARAH CONNOR called", f"{FULL} called"),
        ("tell dana i paid", "tell [NAME_1] i paid"),
        ("Send $50 to Priya Raman today", f"Send $50 to {FULL} today"),
        ("Mark Brown has the brown one. Mark it paid", f"{FULL} has the brown one. Mark it paid"),
        ("Ivana Bašić has Basic Economy", f"{FULL} has Basic Economy"),
        ("Sarah Houston flies to Houston", f"{FULL} flies to Houston"),
        ("my sister Charlotte needs it", "my sister [NAME_1] needs it"),
        ("Send $40 to Keisha for my niece, Ozioma", "Send $40 to [NAME_1] for my niece, [NAME_2]"),
        ("Иван Петров звонил", f"{FULL} звонил"),
        ("我叫Sarah Connor请回电", f"我叫{FULL}请回电"),
        ("我的卡号是5555555555554444请退款", "我的卡号是[CARD_1]请退款"),
        ("電話は212-555-0188です", "電話は[PHONE_1]です"),
        ("我的手机13912345678谢谢", "我的手机[PHONE_1]谢谢"),
        ("号码321-54-9876谢谢", "号码[ID_1]谢谢"),
        ("番号５５５５　５５５５　５５５５　４４４４", "番号[CARD_1]"),
        ("寄到li@example.org然后退款", "寄到[EMAIL_1]然后退款"),
        ("from 203.0.113.7:80 or 2001:db8::8a2e:7334", "from [IP_1]:80 or [IP_2]"),
        ("It is 12345678Z, not 12345678A", "It is [ID_1], not 12345678A"),
    ],
)
def test_what_no_cue_announces(text, expected):
    assert mask_text(text, RULES) == expected


@pytest.mark.parametrize(
    "address",
    [
        "1600 Pennsylvania Avenue NW, Washington, DC 20500",
        "742 evergreen terrace springfield il 62704",
        "123 MAIN ST APT 4 SPRINGFIELD IL 62704",
        "Flat 3, 27 Harcourt Road\nBristol\nBS6 7RD",
        "Unit 5/22 George St, Parramatta NSW 2150, Australia",
        "350 King St W, Toronto, ON M5V 3X5",
        "Berliner Str. 12a, 80331 München",
        "Unter den Linden 77, 10117 Berlin",
        "45 rue de Rivoli, 75001 Paris",
        "Calle de Alcalá 42, 3º B, 28014 Madrid",
        "Via Roma 10, 00184 Roma",
        "Keizersgracht 123, 1015 CJ Amsterdam",
        "Storgatan 1, 111 51 Stockholm",
        "ul. Długa 5/3, 00-238 Warszawa",
        "Rua Augusta 100, 1100-053 Lisboa",
    ],
)
def test_addresses(address):
    assert (
        mask_text(f"Use {address} for the $40 order. Thanks", RULES)
        == "Use [ADDRESS_1] for the $40 order. Thanks"
    )


@pytest.mark.parametrize(
    "phone",
    [
        *("+49 30 901820", "+81 3-1234-5678", "+5511987654321", "0044 20 7946 0958", "+1 212 555 0188 x12"),
        *(
            "07700 900123",
            "06 12 34 56 78",
            "0412 345 678",
            "(11) 98765-4321",
            "030/1234567",
            "090-1234-5678",
        ),
    ],
)
def test_phones(phone):
    assert mask_text(f"Try {phone} tomorrow", RULES) == "Try [PHONE_1] tomorrow"


@pytest.mark.parametrize(
    "text",
    [
        "I'm Diabetic, I'm Canadian and I am Muslim.",
        "Upgrade to 4 Wheel Drive, in Rose Gold, with a 2 TB Hard Drive",
        "It is a 20 minute drive on a 2 lane road",
        "I spent $40 at Trader Joe's, McDonald's and Wendy's. Tim Hortons charged me twice",
        "Fly from Austin to Charlotte via Orlando, St. Louis, Santa Monica or Ann Arbor",
        "Order 112-4567890-1234567, invoice 2024-00123, population 331 449 281",
        "Honda Civic 2019, Toyota Camry 2021; Chapter 11 Bankruptcy, Form 1099",
        "STARBUCKS 1234 SEATTLE WA 98101",
        "Python 3.11.7, version 1.2.3.4, 127.0.0.1, x[1::2], 12:30:45",
        "The ratio is NaN today",
        "Say it in French, German or English. Hand-offs are free",
        "Open the Budgets tab and I'll add kale, a burger and a SIM to the post-WFH list",
        "Hola, quiero cambiar mi vuelo. Vielen Dank für Ihre Hilfe.",
    ],
)
def test_what_checks_and_judges_need_stays(text):
    assert mask_text(text, RULES) == text


def test_what_a_tool_names_as_a_thing_is_no_person():
    output = {
        "rows": [{"merchant": "Ralph Lauren"}, {"name": "Rose Gold"}],
        "by_merchant": {"Calvin Klein": 5},
    }
    answer = "Ralph Lauren and Calvin Klein, for "
    assert masked(output, answer + "Dana Whitfield") == (output, answer + FULL)


def test_a_chinese_name_from_a_field_is_found_in_a_sentence():
    assert masked({"first_name": "王伟"}, "这是王伟的账单")[1] == "这是[NAME_1]的账单"


def test_a_setting_of_one_word_is_not_guessed_to_be_a_name():
    trace = mask_trace(trace_of(settings={"voice": "Maya"}, dimensions={"remark": "ask Dana first"}), RULES)
    assert (trace.settings, trace.dimensions) == ({"voice": "Maya"}, {"remark": "ask [NAME_1] first"})


def test_a_guessed_name_can_be_kept():
    assert mask_text("Calvin Klein jeans", MaskingRules(keep=["Calvin Klein"])) == "Calvin Klein jeans"


def test_rows_are_masked_alike_by_column_and_one_by_one():
    rows = [{"user_id": n, "note": note, "amount": n} for n, note in enumerate(["ok", "for Dana", "ok"])]
    assert masked(rows)[0] == [
        {"user_id": f"[ID_{n + 1}]", "note": note, "amount": n}
        for n, note in enumerate(["ok", "for [NAME_1]", "ok"])
    ]


def test_a_damaged_cache_of_the_lists_is_made_again(tmp_path, monkeypatch):
    small = lexicon.Lexicon(*[frozenset({"a", "b"})] * len(lexicon.Lexicon._fields))
    monkeypatch.setattr("platformdirs.user_cache_path", lambda name: tmp_path)
    monkeypatch.setattr(lexicon, "_build", lambda: small)
    lexicon._load.__wrapped__()
    (cached,) = tmp_path.glob("*.json")
    cached.write_text("[")
    assert lexicon._load.__wrapped__() == small
    monkeypatch.setattr(lexicon, "_build", None)
    assert lexicon._load.__wrapped__() == small


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Café for Zoë Müller, and Éloïse", f"Café for {FULL}, and [NAME_3]"),
        ("Mrs Quérel called", "Mrs [NAME_1] called"),
        ("Café [ID_1], Königstraße 12, 70173 München now", "Café [ID_1], [ADDRESS_1] now"),
        ("mail josé@example.org", "mail [EMAIL_1]"),
    ],
)
@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_an_accent_may_be_stored_apart_from_its_letter(text, expected, form):
    assert mask_text(normalize(form, text), RULES) == normalize(form, expected)
