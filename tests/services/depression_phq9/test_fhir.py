import json

import pytest

from services.depression_phq9.instrument import ANSWER_LOINC, ANSWER_WORDS, ITEM_LOINC, QUESTIONS

ANSWERS = (2, 2, 1, 2, 1, 1, 2, 0, 1)
CONTEXT = {"subject": {"reference": "Patient/a"}, "encounter": {"reference": "Encounter/b"}}


def coded_items(answers=ANSWERS):
    return [
        {"linkId": f"/{code}", "answer": [{"valueCoding": {"code": ANSWER_LOINC[answer]}}]}
        for code, answer in zip(ITEM_LOINC, answers, strict=True)
        if answer is not None
    ]


@pytest.fixture
def send(client):
    def call(items, expect=200, headers=None, link_ids=(), **fields):
        body = {"resourceType": "QuestionnaireResponse", "status": "completed", "item": items}
        reply = client.post(
            "/v1/phq9/fhir", json=body | fields, params={"items": link_ids}, headers=headers
        )
        assert reply.status_code == expect, reply.text
        return reply.json()

    return call


def observations(bundle):
    return [entry["resource"] for entry in bundle["entry"]]


def total_of(bundle):
    return observations(bundle)[0]["valueQuantity"]["value"]


def test_both_observations_keep_subject_encounter_and_time(send):
    nested = [{"linkId": "group", "item": coded_items()[::-1]}]
    bundle = send(nested, **CONTEXT, authored="2026-03-02T09:30:00+07:00", id="r1")
    total, item_9 = observations(bundle)
    assert (total["code"]["coding"][0]["code"], total_of(bundle)) == ("44261-6", 12)
    assert item_9["valueCodeableConcept"]["coding"][0]["code"] == "LA6569-3"
    assert bundle["self_harm"] is True
    for observation in (total, item_9):
        assert observation.items() >= (CONTEXT | {"status": "final"}).items()
        assert observation["effectiveDateTime"] == "2026-03-02T09:30:00+07:00"
        assert observation["derivedFrom"] == [{"reference": "QuestionnaireResponse/r1"}]


@pytest.mark.parametrize("header", ["Accept", "Content-Type"])
def test_the_fhir_media_type_gets_nothing_but_fhir(send, header):
    stated = {"linkId": "44261-6", "answer": [{"valueInteger": 3}]}
    bundle = send([*coded_items(), stated], headers={header: "application/fhir+json"})
    assert list(bundle) == ["resourceType", "type", "entry"]
    assert "disagrees" in str(observations(bundle)[0]["note"])
    assert "null" not in json.dumps(bundle)


def test_an_unanswered_item_9_has_no_value(send):
    bundle = send(coded_items([1] * 8 + [None]), status="in-progress")
    item_9 = observations(bundle)[1]
    assert (total_of(bundle), bundle["self_harm"], item_9["status"]) == (9, None, "preliminary")
    assert "dataAbsentReason" in item_9
    assert not {"valueCodeableConcept", "interpretation"} & item_9.keys()


def test_link_ids_that_say_nothing_need_a_map(send):
    items = [
        {"linkId": f"x{9 - i}", "answer": [{"valueInteger": a}]} for i, a in enumerate(ANSWERS)
    ]
    assert send(items, 422)["code"] == "items_not_found"
    bundle = send(items, link_ids=[item["linkId"] for item in items])
    assert (total_of(bundle), bundle["self_harm"]) == (12, True)


def test_an_unrecognised_item_is_not_taken_for_a_skipped_one(send):
    items = [
        {"linkId": str(i), "text": text, "answer": [{"valueString": ANSWER_WORDS[answer]}]}
        for i, (text, answer) in enumerate(zip(QUESTIONS, ANSWERS, strict=True))
    ]
    assert total_of(send(items)) == 12
    items[8]["text"] = "The last question"
    assert send(items, 422)["errors"][0]["pointer"] == "/item/8"


@pytest.mark.parametrize(
    ("authored", "effective"),
    [
        ("2026", "2026"),
        ("2026-03-02T09:30", "2026-03-02"),
        ("2026-03-02T09:30:15", "2026-03-02"),
        ("2026-03-02T09:30+07:00", "2026-03-02T09:30:00+07:00"),
    ],
)
def test_a_time_is_written_as_fhir_requires(send, authored, effective):
    assert observations(send(coded_items(), authored=authored))[0]["effectiveDateTime"] == effective


MODIFIER = [{"url": "urn:example:answered-by-someone-else", "valueBoolean": True}]


@pytest.mark.parametrize(
    ("fields", "pointer"),
    [
        *(({"authored": bad}, "/authored") for bad in ("2026-13-45", "2026-02-30", "0000")),
        *(({"authored": f"2026-03{bad}Z"}, "/authored") for bad in ("-02T25:00:00", "T09:30:00")),
        ({"modifierExtension": MODIFIER}, "/modifierExtension"),
        ({"implicitRules": "urn:example:rules"}, "/implicitRules"),
        (
            {"item": [*coded_items(), {"linkId": "a", "modifierExtension": MODIFIER}]},
            "/item/9/modifierExtension",
        ),
        ({"subject": {"reference": "#absent"}}, "/subject"),
        ({"subject": {"reference": "Practitioner/a"}}, "/subject"),
        ({"subject": {"reference": 7}}, "/subject/reference"),
        ({"encounter": {"reference": "Patient/a"}}, "/encounter"),
    ],
)
def test_what_would_make_an_invalid_observation_is_refused(send, fields, pointer):
    problem = send(coded_items(), 422, **fields)
    assert (problem["errors"][0]["pointer"], problem["self_harm"]) == (pointer, True)


def test_a_contained_subject_travels_with_what_it_refers_to(send):
    clinic = {"resourceType": "Organization", "id": "o", "name": "Made-up clinic"}
    patient = {"resourceType": "Patient", "id": "p", "managingOrganization": {"reference": "#o"}}
    device = {"resourceType": "Device", "id": "d"}
    people = {"subject": {"reference": "#p"}, "author": {"reference": "#d"}}
    bundle = send(coded_items(), contained=[clinic, patient, device], **people)
    for observation in observations(bundle):
        assert observation["contained"] == [patient, clinic]
        assert "performer" not in observation


def test_entered_in_error_is_refused(send):
    assert send(coded_items(), 422, status="entered-in-error")["code"] == "entered_in_error"


@pytest.mark.parametrize(
    ("first", "code"),
    [
        (coded_items()[:1] * 2, "duplicate_item"),
        ([{"linkId": "44250-9", "answer": [{"valueInteger": 1}] * 2}], "duplicate_item"),
        ([{"linkId": "44250-9", "answer": [{"valueInteger": 4}]}], "invalid_answer"),
        ([{"linkId": "44250-9", "answer": [{"valueBoolean": True}]}], "invalid_answer"),
        (
            [
                {
                    "linkId": "44250-9",
                    "answer": [{"valueCoding": {"code": "LA6568-5", "display": "Several days"}}],
                }
            ],
            "invalid_answer",
        ),
    ],
)
def test_a_doubtful_item_is_refused_with_item_9_shown(send, first, code):
    problem = send(first + coded_items()[1:], 422)
    assert (problem["code"], problem["self_harm"]) == (code, True)


def test_too_few_answers_are_refused_with_item_9_shown(send):
    problem = send(coded_items()[3:], 422)
    assert (problem["code"], problem["self_harm"]) == ("too_many_missing", True)


@pytest.mark.parametrize(
    ("name", "total", "warnings"),
    [
        ("uscore-QuestionnaireResponse-phq-9-example", 12, []),
        ("sdc-questionnaireresponse-sdc-profile-example-PHQ9", 10, ["self_harm", "total_mismatch"]),
    ],
)
def test_hl7s_examples(send, shared_data, name, total, warnings):
    bundle = send([], **json.loads((shared_data / f"phq9/fhir/{name}.json").read_text()))
    assert total_of(bundle) == total
    assert [warning["code"] for warning in bundle["warnings"]] == warnings


def test_a_response_that_fails_its_schema_still_shows_item_9(send):
    broken = {"linkId": "note", "answer": [{"valueInteger": "x"}]}
    refused = send([{"linkId": "group", "item": [broken, *coded_items()]}], 422)
    assert refused["self_harm"] is True
    assert refused["errors"][0]["pointer"] == "/item/0/item/0/answer/0/valueInteger"
    assert send(coded_items(), 422, authored="Monday")["self_harm"] is True
    assert send(coded_items([0] * 9), 422, authored="Monday")["self_harm"] is None
    assert send(coded_items(), 422, status="entered-in-error")["self_harm"] is None

    named = [{"linkId": name, "answer": [{"valueInteger": 1}]} for name in "abcdefghi"]
    assert send(named, 422, link_ids=list("abcdefghi"), status="done")["self_harm"] is True


def test_a_body_of_many_empty_items_is_refused_before_it_is_built(send):
    assert send([{}] * 30_000, 413)["code"] == "body_too_large"


def test_a_batch_of_responses_accounts_for_each(batch, tmp_path):
    def response(name, items, status="completed"):
        return {
            "resourceType": "QuestionnaireResponse",
            "id": name,
            "status": status,
            "item": items,
        }

    other = [{"linkId": "69725-0", "answer": [{"valueInteger": 1}]}]
    resources = [
        response("good", coded_items()),
        response("twice", coded_items()[:1] + coded_items()),
        response("gad", other),
        response("void", coded_items(), "entered-in-error"),
        {"resourceType": "Patient", "id": "a"},
    ]
    (tmp_path / "f.ndjson").write_text("\n".join(map(json.dumps, resources)))
    good, twice, end = batch(tmp_path / "f.ndjson")
    assert (good["id"], good["result"]["total"]) == ("good", 12)
    assert (twice["error"]["code"], twice["error"]["self_harm"]) == ("duplicate_item", True)
    assert [w["code"] for w in end["warnings"]] == ["other_questionnaires", "entered_in_error"]
