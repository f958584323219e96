import pytest

from suchlike.cli import main


def test_add_list_and_revoke(folder, client, capsys):
    main(["keys", "add", str(folder), "--name", "web", "--public", "--fields", "title,price"])
    token = capsys.readouterr().out.strip()
    headers = {"Authorization": f"Bearer {token}"}
    assert client().get("/v1/items?id=A", headers=headers).json == {
        "id": "A",
        "title": "Alpha",
        "price": 10,
    }
    main(["keys", "list", str(folder)])
    name, kind, _, fields = capsys.readouterr().out.split()
    assert (name, kind, fields) == ("web", "public", "title,price")
    main(["keys", "revoke", str(folder), "web"])
    assert client().get("/v1/items?id=A", headers=headers).status_code == 401


@pytest.mark.parametrize(
    ("flags", "status"), [(["--public"], 403), (["--public", "--events"], 200)]
)
def test_only_a_key_made_with_events_is_a_browser_key(folder, client, capsys, flags, status):
    main(["keys", "add", str(folder), *flags])
    headers = {"Authorization": f"Bearer {capsys.readouterr().out.strip()}"}
    assert client().post("/v1/tokens", json={}, headers=headers).status_code == status


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (["add", "--public", "--fields", "prise"], "Did you mean 'price'?"),
        (["add", "--fields", "price"], "Add --public"),
        (["add", "--events"], "Add --public"),
        (["add", "--name", "web"], "already a key"),
        (["revoke", "wbe"], "Did you mean 'web'?"),
    ],
)
def test_mistakes(folder, capsys, arguments, says):
    main(["keys", "add", str(folder), "--name", "web"])
    assert main(["keys", arguments[0], str(folder), *arguments[1:]]) == 2
    assert says in capsys.readouterr().err


def test_no_key_is_made_outside_an_index(tmp_path):
    assert main(["keys", "add", str(tmp_path)]) == 2
    assert list(tmp_path.iterdir()) == []
