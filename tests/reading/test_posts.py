"""Folders of Markdown and HTML posts."""

import shutil

import pytest

from suchlike_schemas.errors import InvalidInput


@pytest.fixture
def site(tmp_path):
    """Writes a folder of files."""

    def site(files):
        for name, content in files.items():
            path = tmp_path / "site" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / "site"

    return site


BODY = "# Café\n\nMix *well*, see [this](https://x.test) and `<select>`. {{< youtube abc >}}\n"
YAML = f"---\ntitle: Rye\ntags: [bread, baking]\ndate: 2024-01-02\n---\n{BODY}"
POSTS = {
    "yaml": {"rye.md": YAML},
    "toml": {
        "rye.md": f'+++\ntitle = "Rye"\ntags = ["bread", "baking"]\ndate = 2024-01-02\n+++\n{BODY}'
    },
    "from notepad": {"rye.MD": YAML.replace("\n", "\r\n").encode("utf-16")},
    "slug": {"a/b/post-1.markdown": YAML.replace("title:", "slug: rye\ntitle:"), "README.md": YAML},
    "html": {
        "rye.html": "---\ntitle: Rye\ntags: bread, baking\ndate: 2024-01-02\n---\n"
        "<h1>Café</h1>Mix well, see this and &lt;select&gt;. {% include ad.html %}"
    },
    "hugo": {
        "content/posts/rye/index.md": YAML,
        "content/posts/_index.md": "---\ntitle: Posts\n---\n",
        "archetypes/default.md": "---\ntitle: {{ .Name }}\n---\n",
    },
    "jekyll": {
        "_posts/2024-01-02-rye.md": f"---\ntitle: Rye\ntags: bread baking\n---\n{BODY}",
        "index.html": "---\nlayout: home\n---\n",
    },
}


@pytest.mark.parametrize("kind", POSTS)
def test_a_post_in_a_folder_or_its_zip(load, site, tmp_path, kind):
    folder = site(POSTS[kind])
    archive = tmp_path / shutil.make_archive(str(folder), "zip", tmp_path, "site")
    for source in (folder, archive):
        assert load(source).catalog.values == {
            "id": ["rye"],
            "title": ["Rye"],
            "tags": [["bread", "baking"]],
            "date": ["2024-01-02"],
            "body": ["Café Mix well, see this and <select>."],
        }


def test_drafts_stay_marked(load, site):
    folder = site(
        {
            "_drafts/a.md": "---\ntitle: A\n---\n",
            "_posts/b.md": "---\ntitle: B\npublished: false\n---\n",
            "_posts/c.md": "---\ntitle: C\ndraft: true\n---\n",
            "_posts/d.md": "---\ntitle: D\n---\n",
        }
    )
    values = load(folder).catalog.values
    assert values["draft"] == [True, None, True, None]
    assert values["published"] == [None, False, None, None]


def test_values_stay_as_they_were_typed(load, site):
    folder = site({"a.md": "---\nslug: 007\ntitle: 1.10\ntags: &t [no, on]\ncategories: *t\n---\n"})
    values = load(folder).catalog.values
    assert (values["id"], values["title"], values["categories"]) == (
        ["007"],
        ["1.10"],
        [["no", "on"]],
    )


def test_no_post_is_lost_without_a_word(load, site):
    dataset = load(site({"en/rye.md": YAML, "fr/rye.md": YAML, "notes.md": "To do"}))
    assert dataset.catalog.ids == ["en/rye", "fr/rye"]
    assert "no front matter, such as 'notes.md'" in dataset.notes[0]


def test_a_section_called_content_is_one_among_others(load, site):
    assert load(site({"content/rye.md": YAML, "design/spelt.md": YAML})).catalog.ids == [
        "rye",
        "spelt",
    ]


def test_an_export_with_a_page_beside_it_is_not_a_folder_of_posts(load, site):
    assert load(site({"items.csv": "id,title\n1,Mug\n", "docs/about.md": YAML})).catalog.ids == [
        "1"
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "---\ndate: 2024-01-02\ntitle: Rye: a guide\n---\n",
            "a.md: cannot read the front matter.*line 3",
        ),
        ("+++\ntitle = Rye\n+++\n", "a.md: cannot read the front matter.*line 2"),
        ("---\ntitle: Rye\n", "does not end"),
        ("# Rye\n", "No post in site has front matter"),
    ],
)
def test_refusals(load, site, text, message):
    with pytest.raises(InvalidInput, match=message):
        load(site({"a.md": text}))
