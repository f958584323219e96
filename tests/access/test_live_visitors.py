"""Visitors, whom anyone can make, do not open a customer's live history to a public key."""

from access.shop import public_client
from behaviour import planted
from suchlike_engine.users.audience import MIN_PEOPLE
from suchlike_schemas.visitor_ids import new_visitor_id


def test_a_customer_changes_no_public_answer_until_there_are_five(tmp_path):
    with planted.build(planted.walks(), out=tmp_path / "index") as index:

        def have(users, *items):
            index.add_events(
                [{"user_id": user, "item_id": item} for user in users for item in items]
            )
            with public_client(index.path, ["title"]) as client:
                return client.get("/v1/recommend?likes=new&k=50").json["results"]

        index.upsert([{"id": "new", "title": "New", "vector": planted.CENTRES[15].tolist()}])
        untouched = have([])
        by_visitors = have([new_visitor_id() for _ in range(MIN_PEOPLE)], "new", "3-0")
        assert by_visitors != untouched
        customers = [f"customer{number}" for number in range(MIN_PEOPLE)]
        assert have(customers[1:], "new", "7-0") == by_visitors
        assert have(customers[:1], "new", "7-0") != by_visitors
