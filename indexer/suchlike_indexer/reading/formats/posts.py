"""Read a folder or a zip of Markdown or HTML posts, as Jekyll and Hugo keep them."""

import os
import re
from collections import Counter
from pathlib import Path, PurePosixPath

from suchlike_engine.values.cells import as_text
from suchlike_indexer.reading.formats.decoding import to_utf8
from suchlike_indexer.reading.formats.file_limits import Allowance
from suchlike_indexer.reading.formats.packing import File, is_zip, opening, read_bytes, zip_members
from suchlike_indexer.reading.formats.records import Record, in_chunks, table_of
from suchlike_indexer.reading.table import FileOptions, TextTable, count
from suchlike_schemas.errors import InvalidInput, shown

Posts = dict[PurePosixPath, File]  # by their paths in the folder

_HTML_SUFFIXES = (".html", ".htm")
POST_SUFFIXES = (".md", ".markdown", ".mdx", *_HTML_SUFFIXES)
_TABLE_SUFFIXES = frozenset(
    {".csv", ".tsv", ".json", ".jsonl", ".xlsx", ".parquet", ".xml", ".gz", ".dat", ".item"}
)
# Where a whole site keeps its posts: Jekyll's folders, and else Hugo's.
_JEKYLL_FOLDERS = frozenset({"_posts", "_drafts"})
_HUGO_FOLDER = "content"
# What lies beside that folder in a site. Without one of these, "content" may be one section among
# others.
_HUGO_SIGNS = frozenset({"hugo", "config", "archetypes", "layouts", "themes"})
_NOT_CONTENT = frozenset({"node_modules", "_site", "_layouts", "_includes", "__MACOSX"})
# Hugo's _index is the page that lists a section.
_NOT_POSTS = frozenset({"readme", "license", "changelog", "_index"})
_DATED_NAME = re.compile(r"(\d{4}-\d\d-\d\d)-(.+)")
# Liquid's {% tags %} and {{ values }}, and Hugo's {{< shortcodes >}}.
_TEMPLATE_CODE = re.compile(r"\{\{[^{}]*\}\}|\{%[^{}]*%\}")
# The fields that hold lists, each with the name under which a post may give a single value.
_LIST_FIELDS = {"tags": "tag", "categories": "category"}


def find_posts(path: Path) -> Posts:
    """Return the posts in a folder or a zip.

    There are none if it is neither, or if it holds exports instead.
    """
    files = _files_under(path)
    posts = {
        place: file
        for place, file in files.items()
        if place.suffix.lower() in POST_SUFFIXES
        and place.name.partition(".")[0].lower() not in _NOT_POSTS
    }
    of_jekyll = {
        place: file for place, file in posts.items() if _JEKYLL_FOLDERS.intersection(place.parts)
    }
    depth = 2 if is_zip(path) else 1  # a zip usually has one folder around the site
    is_hugo = any(
        part.partition(".")[0] in _HUGO_SIGNS for place in files for part in place.parts[:depth]
    )
    of_hugo = {
        place: file
        for place, file in posts.items()
        if is_hugo and _HUGO_FOLDER in place.parts[:depth]
    }
    exports = [place for place in files if place.suffix.lower() in _TABLE_SUFFIXES]
    return of_jekyll or of_hugo or (posts if len(posts) > len(exports) else {})


def _files_under(path: Path) -> Posts:
    """Return the files of a folder or a zip at any depth, without hidden and generated ones."""
    files: Posts = {}
    with opening(path):
        if is_zip(path):
            files = {PurePosixPath(place): file for place, file in zip_members(path).items()}
        for folder, subfolders, names in os.walk(path):
            subfolders[:] = filter(_is_content, subfolders)
            for name in names:
                file = Path(folder, name)
                files[PurePosixPath(file.relative_to(path).as_posix())] = file
    return {place: files[place] for place in sorted(files) if all(map(_is_content, place.parts))}


def _is_content(name: str) -> bool:
    return not name.startswith(".") and name not in _NOT_CONTENT


def read_posts(path: Path, posts: Posts, options: FileOptions) -> TextTable:
    """Make a row of each post: its slug as the id, its front matter, and its body as HTML."""
    # These are slow to import, and most catalogs are not posts.
    from markdown_it import MarkdownIt

    from suchlike_indexer.reading.formats.front_matter import split_front_matter

    name = path.resolve().name
    if is_zip(path):
        unpacked = sum(
            file.root.getinfo(file.at).file_size
            for file in posts.values()
            if not isinstance(file, Path)
        )
        Allowance(name, path.stat().st_size).check_unpacked(unpacked)
    markdown = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    records: dict[PurePosixPath, Record] = {}
    for place, file in posts.items():
        data, _ = read_bytes(file)
        text = to_utf8(data, str(place), options).decode()
        text = re.sub(r"\r\n?", "\n", text)
        parts = split_front_matter(text, str(place))
        if parts:
            fields, body = parts
            body = _TEMPLATE_CODE.sub(" ", body)
            html = body if place.suffix.lower() in _HTML_SUFFIXES else markdown.render(body)
            records[place] = _record(name / place, fields, html)
    if not records:
        raise InvalidInput(
            f"No post in {name} has front matter. Begin each with its title between two lines of ---."
        )
    skipped = [str(place) for place in posts if place not in records]
    if skipped:
        options.notes.append(
            f"{name}: left out {count(len(skipped), 'file')} with no front matter, such as {shown(skipped[0])}."
        )
    _separate_equal_slugs(records, name, options)
    return table_of(in_chunks(list(records.values())), name, options.drop)


def _record(place: PurePosixPath, fields: Record, html: str) -> Record:
    """Make a post's record. Its slug and date may come from the name of its file."""
    fields = {field.lower(): value for field, value in fields.items()}
    # Hugo keeps a post with its images as slug/index.md, and a translation as slug/index.fr.md.
    stem, dot, language = place.stem.partition(".")
    file_name = place.parent.name + dot + language if stem == "index" else place.stem
    dated = _DATED_NAME.fullmatch(file_name)
    if dated:
        file_name = dated[2]
        fields["date"] = fields.get("date") or dated[1]
    slug = as_text(fields.pop("slug", None) or file_name).strip("/")
    if "id" in fields:
        fields["post_id"] = fields.pop("id")
    if "_drafts" in place.parts:
        fields["draft"] = True
    for plural, singular in _LIST_FIELDS.items():
        value = fields.get(plural)
        if isinstance(value, str):
            # Jekyll separates tags with spaces.
            by_spaces = "," not in value and not _JEKYLL_FOLDERS.isdisjoint(place.parts)
            fields[plural] = value.split() if by_spaces else value.split(",")
        elif not value and singular in fields:
            fields[plural] = [fields.pop(singular)]
    return {"id": slug, **fields, "body": f"<div>{html}</div>"}


def _separate_equal_slugs(
    records: dict[PurePosixPath, Record], name: str, options: FileOptions
) -> None:
    """Give posts that share a slug their paths as ids, so that none is lost."""
    uses = Counter(record["id"] for record in records.values())
    sharing = [place for place, record in records.items() if uses[record["id"]] > 1]
    for place in sharing:
        records[place]["id"] = str(place.with_suffix(""))
    if sharing:
        example = shown(records[sharing[0]]["id"])
        options.notes.append(
            f"{name}: {len(sharing):,} posts share slugs, so their ids are paths, such as {example}."
        )
