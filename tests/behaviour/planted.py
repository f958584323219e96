"""A catalog and a log with a planted answer.

Items fall into topics, which their vectors show. People go from an item to its follower, which is
in the partner topic and which nothing in the content gives away, or else to any item of that topic.
Each topic's last item is unseen.
"""

import numpy as np
import pandas as pd

import suchlike

TOPICS = 20
SIZE = 21  # items in a topic
WIDTH = 32  # numbers in a vector
_rng = np.random.default_rng(0)
CENTRES = _rng.normal(size=(TOPICS, WIDTH))
VECTORS = (np.repeat(CENTRES, SIZE, 0) + 0.5 * _rng.normal(size=(TOPICS * SIZE, WIDTH))).astype(
    np.float32
)
_FOLLOWS = [_rng.permutation(SIZE - 1) for _ in range(TOPICS)]


def name(topic, number):
    return f"{topic}-{number}"


def topic_of(item):
    return int(item.split("-")[0])


def partner(topic):
    return (topic + 7) % TOPICS


def follower(item):
    topic, number = map(int, item.split("-"))
    return name(partner(topic), _FOLLOWS[topic][number])


IDS = [name(topic, number) for topic in range(TOPICS) for number in range(SIZE)]
UNSEEN = IDS[SIZE - 1 :: SIZE]
SEEN = [item for item in IDS if item not in UNSEEN]


def log_of(histories):
    events = [
        (f"u{user}", item, 1e9 + 60 * at)
        for user, items in enumerate(histories)
        for at, item in enumerate(items)
    ]
    return pd.DataFrame(events, columns=["user_id", "item_id", "timestamp"])


def walks(users=1_200, length=6):
    rng = np.random.default_rng(1)

    def walk():
        items = [SEEN[rng.integers(len(SEEN))]]
        while len(items) < length:
            astray = name(partner(topic_of(items[-1])), rng.integers(SIZE - 1))
            items.append(follower(items[-1]) if rng.random() < 0.6 else astray)
        return items

    return log_of(walk() for _ in range(users))


def build(events, **settings):
    catalog = pd.DataFrame({"id": IDS, "title": [f"Item {item}" for item in IDS], "price": 1})
    return suchlike.build(catalog, events=events, vectors=VECTORS, **settings)


def ids(hits):
    return [hit.id for hit in hits]
