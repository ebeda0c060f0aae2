import pytest

from tests.support.training import key

DATASETS = "/v1/training/datasets"


def test_file_names_lose_their_folders_and_keep_their_suffixes(client, folder):
    names = ["../../up.csv", "C:\\Users\\me\\my data*.csv.gz", "..", "é" * 300 + ".xlsx"]
    reply = client.post(DATASETS, files=[("file", (name, b"x")) for name in names]).json()
    assert reply["files"] == ["up.csv", "my_data_.csv.gz", "data", "é" * 55 + ".xlsx"]
    stored = folder / "home/store/datasets" / reply["id"]
    assert {path.name for path in stored.iterdir()} == set(reply["files"])


@pytest.mark.parametrize(
    "files",
    [
        [("file", ("empty.csv", b""))],
        [("file", ("twice.csv", b"x")), ("file", ("twice.csv", b"y"))],
        [("other", ("a.csv", b"x"))],
    ],
)
def test_a_bad_upload_names_the_field(client, files):
    reply = client.post(DATASETS, files=files)
    assert (reply.status_code, reply.json()["errors"][0]["pointer"]) == (422, "/file")


def test_deleting_data_makes_room_under_the_quota(client):
    def send():
        return client.post(DATASETS, files={"file": b"x" * 60_000}, headers=key("cy", "training"))

    first, second = send(), send()
    assert (second.status_code, second.json()["code"]) == (413, "dataset_quota")
    client.delete(f"{DATASETS}/{first.json()['id']}")
    assert send().status_code == 201


def test_inspecting_a_file_suggests_its_columns(client):
    files = {"file": ("posts.csv", "id,Post,Label\n1,A fine day,0\n")}
    reply = client.post("/v1/training/inspect", files=files).json()
    assert reply["suggested"] == {"text_column": ["Post"], "label_column": ["Label"]}
