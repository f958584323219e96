"""Make the indexes in format_1/, and record what they answer. Run it with commit 9fe1b21 installed:

    python make_format_1.py WORK_FOLDER EMPTY_POSTGRESQL_DATABASE

The text model's two large files are left out of the archives, and the tests put them back.
"""

import json
import shutil
import subprocess
import sys
import tarfile
from contextlib import chdir
from pathlib import Path

import numpy as np
import pandas as pd

import suchlike

OUT = Path(__file__).absolute().parent / "format_1"
LARGE_FILES = ("model.onnx", "tokenizer.json")
JANUARY = 1_704_067_200

CATALOG = """Handle,Title,Body (HTML),Tags,Published,Variant SKU,Variant Price,Variant Inventory Qty
mug,Star Mug,<p>A mug for <b>tea</b> under the stars.</p>,"space, kitchen",true,MUG-S,10,5
mug,,,,,MUG-L,12,2
plate,Moon Plate,<p>A dinner plate with craters.</p>,"space, kitchen",true,PLATE,15,3
launch,Secret Launch,<p>A rocket teapot for the spring.</p>,"space, kitchen",false,LAUNCH,40,0
tin,Bread Tin,<p>A steel tin for a large loaf.</p>,"baking, kitchen",true,TIN,8,9
whisk,Balloon Whisk,<p>Whips cream and eggs.</p>,"baking, kitchen",true,WHISK,6,4
cap,Wool Cap,<p>A warm cap for winter walks.</p>,"wool, clothes",true,CAP,20,7
scarf,Wool Scarf,<p>A long scarf for cold days.</p>,"wool, clothes",true,SCARF,25,1
sock,Wool Socks,<p>Thick socks for boots.</p>,"wool, clothes",true,SOCK,9,6
"""
LOG = f"""user_id,item_id,event,timestamp
ann,mug,view,{JANUARY}
ann,tin,purchase,{JANUARY + 60}
ann,later,view,{JANUARY + 120}
bob,cap,like,{JANUARY}
bob,whisk,dislike,{JANUARY + 60}
gone,scarf,purchase,{JANUARY}
,plate,view,{JANUARY}
"""


def make_shop():
    """From files, with the text model. Some writes are part of the generation, and some came after it."""
    Path("catalog.csv").write_text(CATALOG)
    Path("log.csv").write_text(LOG)
    index = suchlike.build("catalog.csv", "log.csv", "shop")
    index.upsert(
        [
            {"id": "mug", "Variant Price": 99},
            {"id": "apron", "Title": "Baker's Apron", "Tags": "baking"},
        ]
    )
    index.delete(["sock"])
    index.add_events(
        [{"user_id": "cat", "item_id": "scarf", "event_id": "e1", "timestamp": JANUARY + 500}]
    )
    suchlike.rebuild("shop").close()
    index.upsert(
        [
            {"id": "tin", "Variant Inventory Qty": 0},
            {"id": "later", "Title": "Comet Jug", "Tags": "space"},
        ]
    )
    index.delete(["plate"])
    index.add_events(
        [
            {
                "user_id": "cat",
                "item_id": "cap",
                "type": "purchase",
                "event_id": "e2",
                "timestamp": JANUARY + 600,
            },
            {"user_id": "cat", "item_id": "mug", "type": "impression", "timestamp": JANUARY + 700},
            {"user_id": "dan", "item_id": "whisk", "rating": 5, "timestamp": JANUARY + 800},
            {"user_id": "gone", "item_id": "cap", "timestamp": JANUARY + 900},
        ]
    )
    index.forget("gone")
    keys = {
        "secret": command("keys", "add", "shop", "--name", "backend"),
        "public": command("keys", "add", "shop", "--name", "site", "--public", "--fields", "Title"),
    }
    return answers(index, ["ann", "bob", "cat", "dan", "gone"]) | {"keys": keys}


def make_frames():
    """From DataFrames and an array, with a learned blend. People go from item n to item n + 7."""
    rng = np.random.default_rng(0)
    size = 48
    catalog = pd.DataFrame(
        {"id": [f"i{n}" for n in range(size)], "title": [f"Item {n}" for n in range(size)]}
    )
    walks = [
        (f"u{user}", f"i{(user + 7 * step) % size}", JANUARY + 60 * step)
        for user in range(400)
        for step in range(4)
    ]
    log = pd.DataFrame(walks, columns=["user_id", "item_id", "timestamp"])
    index = suchlike.build(
        catalog.assign(price=10), log, "frames", vectors=rng.normal(size=(size, 8))
    )
    assert "blend" in index.status().ranking
    index.upsert(
        [
            {"id": "new", "title": "New item", "vector": [1, 0, 0, 0, 0, 0, 0, 0]},
            {"id": "i1", "price": 3},
        ]
    )
    index.delete(["i2"])
    index.add_events([{"user_id": "live", "item_id": "i3", "timestamp": JANUARY + 999}])
    index.forget("u5")
    return answers(index, ["u0", "u2", "u5", "live"])


def answers(index, users):
    """What no later release may change."""
    with index:
        return {
            "items": {item: index.item(item) for item in index.ids()},
            "vectors": dict(
                zip(
                    index.ids(), index.vectors()[:, :8].astype(float).round(4).tolist(), strict=True
                )
            ),
            "likes": {user: [like.id for like in index.profile(user).likes] for user in users},
            "dislikes": {
                user: [dislike.id for dislike in index.profile(user).dislikes] for user in users
            },
        }


def command(*words):
    return subprocess.check_output([sys.executable, "-m", "suchlike", *words], text=True).strip()


def archive(name):
    def without_owner(entry):
        if Path(entry.name).name in LARGE_FILES:
            return None
        entry.uname = entry.gname = ""
        return entry

    with tarfile.open(OUT / f"{name}.tar.xz", "w:xz") as tar:
        tar.add(name, filter=without_owner)


def dump_in_postgresql(name, database):
    shutil.copytree(name, "moved")
    command("move-store", "moved", database)
    dump = subprocess.check_output(
        ["pg_dump", "--inserts", "--no-owner", "--no-privileges", database], text=True
    )
    statements = [
        line
        for line in dump.splitlines()
        if line and not line.startswith(("--", "\\", "SET", "SELECT"))
    ]
    (OUT / f"{name}.sql").write_text("\n".join(statements) + "\n")


if __name__ == "__main__":
    with chdir(sys.argv[1]):
        recorded = {"shop": make_shop(), "frames": make_frames()}
        for name in recorded:
            archive(name)
        dump_in_postgresql("shop", sys.argv[2])
        shutil.copy("catalog.csv", OUT)
        shutil.copy("log.csv", OUT)
    (OUT / "answers.json").write_text(json.dumps(recorded) + "\n")
