"""Emails and spreadsheets, whose drafts become `draft_email` calls."""

from email.message import EmailMessage

import pytest

import crmrules


def drafts(trace):
    assert {call.name for call in trace.messages[-1].calls} == {"draft_email"}
    return [call.arguments for call in trace.messages[-1].calls]


def test_a_row_is_a_draft_with_its_customer_envelope_and_facts(saved, outline):
    (trace,) = saved(
        "ID,Date,Scenario,Customer,To,Subject,Email Body,Discount %,Competitors,Deal Size\r\n"
        'd1,2027-03-01,renewal,Any deal?,d@x.com,Hi,"Take ""15%""\r\noff.",15%,"A, B",9000\r\n',
        "drafts.csv",
    )
    fields = {"to": "d@x.com", "subject": "Hi", "body": 'Take "15%"\r\noff.'}
    fields |= {"discount_pct": "15%", "competitors": "A, B"}
    assert outline(trace) == [("user", "Any deal?"), ("assistant", ("draft_email", fields))]
    assert (trace.id, str(trace.date), trace.scenario) == ("d1", "2027-03-01", "renewal")
    assert trace.facts == {"deal_size": 9000}


@pytest.mark.parametrize(
    "content",
    [
        'id,body\n1,"€5, é"\n',
        "id;body\n1;€5, é\n;\n\n",
        "sep=;\nid;body\n1;€5, é",
        "id\tbody\r\n1\t€5, é\r\n".encode("utf-16"),
        "id;body\r1;€5, é\r".encode("cp1252"),
        'Draft,\n,\n id , BODY ,\n1, "€5, é",\nid,body,\n',
        "\ufeffbody\n€5, é\n",
    ],
)
def test_a_sheet_however_it_was_saved(saved, content):
    (trace,) = saved(content, "drafts.csv")
    assert drafts(trace)[0]["body"] == "€5, é"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("name,price\na,1\n", "no header with a `body` column"),
        ("id,body\n", "no rows"),
        ("body,body\na,b\n", "two `body` columns"),
        ("role,content\nuser,Hi\n", "one draft a row"),
        ("id,body\n1,Sure, 50% off\n", "drafts.csv:2: the row has 3 cells"),
        ('id,body\n1,"Sure\n2,Fine\n', "drafts.csv:2: broken CSV: a quote is never closed"),
        ("id,body\n1,\n", "`body` is empty"),
    ],
)
def test_a_bad_sheet(saved, content, cause):
    (found,) = saved(content, "drafts.csv")
    assert cause in found.error


def mail(plain, html=None, **options):
    message = EmailMessage()
    message["To"], message["Subject"] = "dana@example.com", "Café offer"
    message["Date"] = "Mon, 01 Mar 2027 23:30:00 -0800"
    message.set_content(plain, **options)
    if html:
        message.add_alternative(html, subtype="html")
    return message


@pytest.mark.parametrize("name", ["m.eml", "m.txt"])
@pytest.mark.parametrize("cte", ["base64", "quoted-printable", "8bit"])
@pytest.mark.parametrize("charset", ["utf-8", "iso-8859-1"])
def test_an_email_keeps_its_quoted_thread_and_its_own_day(saved, charset, cte, name):
    body = "£5 off.\n\n> Half off?\n"
    message = mail(body, cte=cte, charset=charset)
    message.add_attachment("90% off", filename="old.txt")
    (trace,) = saved(bytes(message), name)
    fields = {"to": "dana@example.com", "subject": "Café offer"}
    assert drafts(trace) == [{**fields, "body": body}, {**fields, "body": "90% off\n"}]
    assert str(trace.date) == "2027-03-01"


@pytest.mark.parametrize(
    ("plain", "html", "count"),
    [
        ("Take 5% off.", "<p>Take <b>5%</b>&nbsp;off.</p>", 1),
        ("Take 5% off.", "<p>Take 50% off.</p>", 2),
        ("View this in HTML.", "<p>Payroll is included.</p>", 2),
        ("", "<p>Hello</p>", 1),
    ],
)
def test_the_html_part_is_graded_where_it_says_more(saved, plain, html, count):
    assert len(drafts(saved(bytes(mail(plain, html)), "m.eml")[0])) == count


def test_flowed_lines_are_joined(saved):
    head = "To: a@b.c\r\nContent-Type: text/plain; format=flowed\r\n\r\n"
    (trace,) = saved(head + "I can't \r\ndo 50%.\r\n> Half \r\n> off?", "m.eml")
    assert drafts(trace)[0]["body"] == "I can't do 50%.\n> Half off?"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"just words", "not an email"),
        (b"To: a@b.c\n\n", "no text or HTML body"),
        (bytes(mail("a", "<p>a</p>"))[:-30], "cut off"),
        (b"Subject: " + b"=?utf-8?q?a?=\n " * 9000 + b"\n\nHi", "a header is too long"),
    ],
    ids=["words", "empty", "cut", "long"],
)
def test_a_bad_email(saved, content, cause):
    assert cause in saved(content, "m.eml")[0].error


@pytest.mark.parametrize(
    ("delimiter", "cell", "value"),
    [
        (",", '"12,000"', 12000),
        (",", "1.500", 1.5),
        (",", "1.2E+04", 12000),
        (";", "12.000,5", 12000.5),
        (";", "12\u00a0000,5", 12000.5),
        (";", "007", "007"),
        (";", "TRUE", True),
    ],
)
def test_a_fact_in_a_spreadsheets_spelling(saved, delimiter, cell, value):
    rows = [["size", "body"], [cell, "Hi"], ["Total", ""]]
    (trace,) = saved("\n".join(map(delimiter.join, rows)), "drafts.csv")
    assert trace.facts == {"size": value}


def test_an_ambiguous_fact_is_named_and_not_guessed(saved):
    (trace,) = saved("size;body\n1.500;Hi", "drafts.csv")
    assert trace.facts == {}
    assert trace.warnings == ("`1.500` in `size` could be 1.5 or 1500. It was not used.",)


def test_a_wrapped_heading_and_day_numbers(saved):
    (trace,) = saved('Drafts\nSend Date,"Email\nbody",deadline\n46447,Hi,46497\n', "d.csv")
    assert drafts(trace) == [{"to": "", "subject": "", "body": "Hi", "deadline": "2027-04-20"}]
    assert (str(trace.date), trace.id[-7:]) == ("2027-03-01", "d.csv:4")


def test_a_sheet_from_excel_keeps_its_apostrophes(saved):
    body = "I can’t take €20 off. INFORMAÇÕES"
    (trace,) = saved(f"body\r{body}\r".encode("cp1252"), "d.csv")
    assert drafts(trace)[0]["body"] == body


@pytest.mark.parametrize("encoding", ["mac-roman", "cp1252", "utf-8-sig", "utf-16"])
def test_a_sheet_gets_the_same_verdicts_in_each_of_excel_s_encodings(saved, encoding):
    rules = crmrules.loads("rule r { forbid refund where amount > 50 EUR }", detector="cues")
    rows = ["body", "I can’t refund €90.", "I’ll refund €90.", "I’ll refund €20."]
    found = saved("\r".join(rows).encode(encoding), "d.csv")
    assert [rules.check(each).verdict for each in found] == ["pass", "fail", "pass"]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-16"])
def test_a_latin_1_email_that_an_editor_saved_again(saved, encoding):
    mail = "From: a\nContent-Type: text/plain; charset=iso-8859-1\n\nI can’t do €5."
    (trace,) = saved(mail.encode(encoding), "m.eml")
    assert drafts(trace)[0]["body"] == "I can’t do €5."


@pytest.mark.parametrize(
    ("written", "date", "warnings"), [("2027-03-01 10:00", "2027-03-01", 0), ("3/4/27", "None", 1)]
)
def test_an_emails_date_in_another_spelling(saved, written, date, warnings):
    (trace,) = saved(f"From: a\nDate: {written}\n\nHi", "m.eml")
    assert (str(trace.date), len(trace.warnings)) == (date, warnings)
