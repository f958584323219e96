"""A server that has warmed up compiles nothing for a request, which would stall all the others."""

import shutil
import subprocess
import sys

from behaviour.planted import build

# It runs in a process of its own, since other tests have compiled every kernel in this one.
AFTER_WARMING_UP = """
import sys
from numba.extending import is_jitted
from suchlike_engine.index import Engine
from suchlike_schemas.queries import Recommend, Search, Similar, Together
from suchlike_schemas.writes import Event

def compiled():
    modules = [module for name, module in sys.modules.items() if name.startswith("suchlike")]
    kernels = [value for module in modules for value in vars(module).values() if is_jitted(value)]
    return {f"{each.__name__}{types}" for each in kernels for types in each.signatures}

def ask(item):
    engine.ask_json(Similar(item=item, filter="price < 9"))
    engine.ask_json(Recommend(likes=[item, "1-1"], dislikes=["2-2"]))
    engine.ask_json(Recommend(user="v1"))
    engine.ask_json(Together(items=[item]))
    engine.ask_json(Search(vector=[1.0] * 32))
    engine.ask_json(Search(q="item", facets=["price"], sort="price"))

engine = Engine(sys.argv[1], serving=True)
engine.warm_up()
before = compiled()
assert before
engine.upsert([{"id": "0-0", "price": 3}])
ask("0-0")
engine.upsert([{"id": "new", "title": "New item", "price": 2, "vector": [1.0] * 32}])
ask("new")
pairs = [(f"v{user}", item) for user in range(8) for item in ("new", "3-3")]
engine.add_events([Event(user_id=user, item_id=item) for user, item in pairs])
engine.delete(["4-4"])
ask("new")
print(*sorted(compiled() - before))
"""


def compiled_after_warming_up(folder):
    return subprocess.check_output([sys.executable, "-c", AFTER_WARMING_UP, folder], text=True)


def test_no_kernel_is_compiled_after_a_write(folder, tmp_path):
    assert compiled_after_warming_up(shutil.copytree(folder, tmp_path / "index")).strip() == ""


def test_nor_where_only_the_built_vectors_are_in_fixed_point(fixed_point_folder):
    assert compiled_after_warming_up(fixed_point_folder).strip() == ""


def test_nor_where_there_is_no_log(tmp_path):
    build(None, out=tmp_path / "index").close()
    assert compiled_after_warming_up(tmp_path / "index").strip() == ""
