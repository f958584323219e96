"""What a build learned from a log, and how a request uses it.

A recommendation takes these steps, each of which `space.BehaviourSpace` offers:

1. The latest liked events of the history are weighted (`features`).
2. The item graph, popularity and the signals propose candidates (`item_graph`, `signals`).
3. Each signal scores every pair of a history item and a candidate (`signals`).
4. Those scores are pooled over the history, and joined by the item features (`features`).
5. The blend network turns each candidate's features into a logit (`network`).

That ranks the items which are new to the user. `repeats` scores those that they have had, and
`glances` keeps a stray view from taking over.

`model` has what a generation stores, `config` most numbers that were set by hand, and `serving` the
way in. `cold_start` and `fold_in` deal with items that the build knew too little of.
"""
