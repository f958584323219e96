"""The numbers that shape a behaviour model, grouped by stage.

A build uses the defaults and stores them with the model. Serving reads the stored ones, so a change
here takes effect at the next build, and never puts a network at odds with its inputs. All were set
by hand. The channels of the item graph have their own table, in `channels`.

A "decay" of d gives something that is n steps away the weight exp(-n / d).
"""

from msgspec import Struct


class SequenceConfig(Struct, frozen=True):
    """How histories become the sequences that are learned from."""

    # Of one person's events on one item, only this many of the latest count, so none can flood it.
    max_repeats: int = 50
    # A log is taken to be sorted by item if this share of its simultaneous events are in order.
    sorted_share: float = 0.98
    # With fewer simultaneous pairs than this, their order proves nothing.
    min_ties: int = 50


class FieldWeightConfig(Struct, frozen=True):
    """How the weights of the content fields are learned."""

    # With fewer pairs of consecutive events than this, the default weights stand.
    min_pairs: int = 200
    # No more pairs than this are sampled.
    max_pairs: int = 8_000
    # A pair's negatives are the second items of the other pairs in a batch of this size.
    batch_size: int = 50
    # The L2 penalty on the log of the factor by which a weight moves.
    l2: float = 6.0
    # A weight moves up or down by this factor at most.
    max_factor: float = 3.0
    # Where content predicts the next item by fewer nats than this, the default weights stand.
    min_gain: float = 0.02


class GraphConfig(Struct, frozen=True):
    """How the item graph is counted."""

    # A large catalog gets shorter lists, so that the graph stays near this many links.
    total_links: int = 25_000_000
    # An item may keep this many links, however large the catalog.
    min_links: int = 28
    # An item keeps no more links than this.
    max_links: int = 450
    # Added to an item's count before its events are damped by it, so that rare items do not soar.
    count_smoothing: int = 3
    # A timed pair counts half when its events are this share of the log's usual gap apart.
    session_gap: float = 0.25
    # The content channel links an item to this many of its nearest.
    content_neighbours: int = 50
    # A content link is the cosine to this power, so that only close items count for much.
    content_power: int = 4
    # A path follows this many links at each step.
    path_width: int = 32
    # Of the items' strongest links in a channel, this quantile gets the highest code.
    top_quantile: float = 0.995


class EaseConfig(Struct, frozen=True):
    """The two item-to-item regressions."""

    # They cover this many of the most popular items, since their cost is cubic.
    max_items: int = 3_500
    # An item with fewer events than this is left out.
    min_events: int = 20
    # For EASE, a pair of events counts for less with distance, and for nothing this far apart.
    span: int = 200
    # EASE's L2 penalty, which is the paper's lambda.
    l2: float = 500.0
    # The L2 penalty of the next-item regression.
    next_l2: float = 300.0
    # A penalty is at least this share of an item's own count, or a huge log would round it away.
    min_relative_l2: float = 0.02
    # The next-item regression predicts from this many of the latest events.
    inputs: int = 12
    # The decay of those events.
    input_decay: float = 2.5
    # It predicts this many of the coming events.
    targets: int = 5
    # The decay of those events.
    target_decay: float = 2.0


class VectorConfig(Struct, frozen=True):
    """The behaviour vectors."""

    # The rank of the factorisation.
    rank: int = 96
    # The rank for a large catalog, which saves memory.
    large_catalog_rank: int = 48
    # A catalog is large above this many items.
    large_catalog: int = 200_000
    # A small log gets one dimension for this many events, or every item would have one to itself.
    events_per_dimension: int = 50
    # The smallest log still gets this rank.
    min_rank: int = 8
    # The map from content is fitted on this many of the most popular items.
    projection_items: int = 50_000
    # An item with this many events is trusted half, as an example for that map and as a neighbour.
    half_trust_events: int = 5
    # An item with this many events lies halfway between its own vector and what content suggests.
    shrinkage_events: int = 2


class ItemFeatureConfig(Struct, frozen=True):
    """What is known of each item by itself."""

    # The decay of the count "recent", in shares of the log's events.
    recent_decay: float = 0.15
    # The same for "trending".
    trending_decay: float = 0.03
    # The same for "hot".
    hot_decay: float = 0.005
    # An item's averages over its events start from this many imagined ones at the log's mean.
    prior_events: int = 3
    # An unseen item gets no events until it is shown, so its chance is multiplied by this.
    unseen_lift: float = 1.5
    # How fast that lift falls as more of the catalog is unseen, and so unwanted rather than new.
    unseen_penalty: float = 2.0


class PoolingConfig(Struct, frozen=True):
    """How the events of a history are weighted."""

    # The signals see this many of the latest liked events.
    window: int = 100
    # The decay of the pooling over the last few events.
    short_decay: float = 2.5
    # The decay of the pooling over the whole window.
    long_decay: float = 45.0
    # In the session's pooling, an event that is n usual gaps old is divided by 1 + this × n.
    session_fading: float = 4.0
    # In a log whose users have this many items on average, agreement among many links says more
    # than one strong link does, so links are pooled by their square roots. In a sparser one it is
    # the other way round.
    dense_history: int = 25
    # Whether they are. The build sets this, so that all of its fits agree.
    roots_links: bool = False


class GlanceConfig(Struct, frozen=True):
    """When the last few views of a history may be a passing glance, and not a change of taste."""

    # A visit with more views than this shows a real interest.
    max_views: int = 5
    # Views that are this many seconds before the last, or more, belong to an earlier visit.
    visit_seconds: float = 1_800.0
    # A taste is long-standing if the events before the visit weigh this much, where a view weighs 1.
    min_weight: float = 10.0
    # A taste that is known from views alone takes this many.
    min_earlier_views: int = 25
    # After views alone, one is no stray if its behaviour cosine with an earlier one reaches this.
    max_cosine: float = 0.5
    # Each view adds this to the odds that the visit is what the user now wants.
    odds_per_view: float = 0.5


class RetrievalConfig(Struct, frozen=True):
    """Which items become candidates."""

    # The item graph proposes this many.
    linked: int = 220
    # Where a narrow filter turns most of those down, links are followed on from this many items.
    relays: int = 64
    # If two steps find fewer than this, a search by content makes up the number.
    min_linked: int = 40
    # This many of the most popular are always candidates, and as many of the trending.
    popular: int = 20
    # This many cold-start items are proposed by their vectors.
    cold_start: int = 20
    # If a request allows no more items than this, all are scored.
    score_all_up_to: int = 1_000
    # An event's candidate weight is the sum of a fast decay, which is this one, and a slow one.
    fast_decay: float = 1.5
    # The slow decay.
    slow_decay: float = 12.0
    # The weight of the slow decay, where the fast one has 1.
    slow_weight: float = 0.3
    # A link's strength is multiplied by its target's smoothed count to this power.
    popularity_power: float = 0.4


class ScoringConfig(Struct, frozen=True):
    """What changes a score outside the network."""

    # What a dislike takes from the logit of an item that is just like the disliked one.
    dislike_penalty: float = 8.0
    # The penalty goes by closeness to this power, so that it spares all but close items.
    dislike_power: int = 3
    # A strong dislike counts as this many plain ones at most.
    max_dislike_strength: float = 2.0
    # Of the live people who had two items, this many are put down to chance.
    chance_people: int = 2
    # The share of people who went from one item to another is shrunk by this many imagined others.
    prior_people: int = 10
    # Of the people who had two items, this share is taken to have had one right after the other.
    consecutive_share: float = 0.3


class ColdStartConfig(Struct, frozen=True):
    """How items are folded in between builds."""

    # A built item with fewer events than this is folded in again once it has live ones.
    max_built_events: int = 10
    # An item is folded in again whenever its live audience has grown by this factor.
    audience_growth: float = 1.1
    # The histories of this many of an item's latest people are read.
    people: int = 50
    # A folded-in item gets this many links in each channel.
    links: int = 100


class FoldConfig(Struct, frozen=True):
    """How events are held out, to train the blend on and to validate it."""

    # Of a history's steps past the first few, this share is held out, from its end.
    held_out_share: float = 0.4
    # Those first few, which spare the fit most of a log of short histories.
    spared_steps: int = 5
    # No more steps of one user than this are held out, so that the busiest users do not rule.
    max_steps: int = 25
    # No more events than this are held out.
    max_held_out: int = 48_000
    # No more lines of one order than this are predicted, so that a few huge orders do not rule.
    max_lines: int = 8
    # Where only some users fit into that, this much of the draw goes by how lately they were active.
    recency: float = 0.7
    # With fewer held-out events than this, no method can prove itself, so content ranks.
    min_held_out: int = 10
    # With fewer events than this to train on, there is no blend.
    min_training: int = 200
    # The validation set has this many events, unless that is over a third of those held out.
    validation_events: int = 600
    # In a large log it has one in this many of them.
    validation_one_in: int = 20
    # A fold is fitted without this share of the items, so that the blend meets cold-start items.
    erased_share: float = 0.05
    # A log gets up to this many folds, so that each fit lacks little and the blend memorises none.
    max_folds: int = 4
    # Together, the folds do about this much work, counted in events.
    fold_budget: int = 900_000


class SamplingConfig(Struct, frozen=True):
    """How the negatives of a training example are drawn."""

    # This many are drawn from the candidates that a request would get.
    hard_negatives: int = 27
    # This many are drawn evenly from the whole catalog.
    random_negatives: int = 4
    # Candidates are ranked with this many linked ones first, then the popular, then the rest.
    leading_linked: int = 25
    # The candidate at rank r is drawn in proportion to 1 / (r + this).
    rank_offset: int = 15
    # This share of the histories lose their times, to look like a stranger's likes.
    untimed_share: float = 0.25
    # This share, which is among those, are also cut short.
    shortened_share: float = 0.07
    # A history that is cut short keeps from two to this many events.
    shortened_length: int = 4
    # The network for a single like is trained on no more examples than this.
    single_likes: int = 24_000


class NetworkConfig(Struct, frozen=True):
    """A network and its training."""

    # The units in the first hidden layer.
    first_units: int = 64
    # The units in the second.
    second_units: int = 24
    # Every logit starts near this one: a chance of about 1 in 1,000.
    first_logit: float = -7.0
    # Training goes on until it has seen about this many examples.
    examples_seen: int = 180_000
    # A large log still gets this many epochs.
    min_epochs: int = 6
    # A small log gets no more than this many, or it would only be memorised.
    max_epochs: int = 10
    # The examples in a batch.
    batch_size: int = 128
    # A small log gets smaller batches, so that an epoch has this many.
    min_batches: int = 40
    # The learning rate at its peak, from which it falls linearly to 0.
    learning_rate: float = 0.008
    # It rises linearly over this many steps.
    warm_up_steps: int = 30
    # AdamW's weight decay, for the hidden layers' matrices.
    weight_decay: float = 0.2
    # With fewer examples than this, the blend's weight decay rises in proportion, or it overfits.
    ample_examples: int = 60_000
    # It rises no further than this.
    max_weight_decay: float = 0.8
    # The weight of the z-loss. It holds the chances to a sum near 1, so that scores compare.
    z_loss: float = 0.02


class RepeatConfig(Struct, frozen=True):
    """How the repeat model is trained."""

    # With fewer steps than this that go back to an item, faded counts rank without a network.
    min_repeats: int = 100
    # Where a log shows no repeats, that may be how it was exported, so their odds are at least this.
    min_odds: float = 0.1
    # No more steps than this are predicted. Everyone's last comes first, then the one before.
    max_examples: int = 60_000
    # Nor are more than have this many history items between them, which bounds the memory.
    max_rows: int = 1_200_000
    # Of a long history's items, about this many are drawn as negatives.
    negatives: int = 80
    # Users fall into this many groups. Each learns from item statistics that only the others made.
    groups: int = 5
    # An item's rates start from this many imagined people, who behave as the whole log does.
    prior_people: int = 8
    # This share of the histories lose their times and orders, to look like a stranger's likes.
    untimed_share: float = 0.15
    # The repeat network. Its logits are odds against a new item, so it needs no z-loss.
    network: NetworkConfig = NetworkConfig(
        first_units=32,
        second_units=16,
        first_logit=-3.0,
        examples_seen=120_000,
        min_epochs=4,
        z_loss=0.0,
    )


class SelectionConfig(Struct, frozen=True):
    """How a ranking method is chosen. A lead is measured in standard errors of NDCG."""

    # NDCG is taken over this many results.
    k: int = 20
    # Whether to stop is decided after each round of this many events.
    round_size: int = 300
    # A method must lead content by this much.
    lead_over_content: float = 2.4
    # A simpler method must lead a richer one by this much to be chosen in its place.
    lead_over_richer: float = 1.7
    # Validation stops early once the blend leads content by this much.
    stop_lead_over_content: float = 3.0
    # To stop, it must also lead each other method by this much.
    stop_lead_over_others: float = 1.0


class BehaviourConfig(Struct, frozen=True):
    """Every stage's numbers."""

    # Fitting, from the events.
    sequences: SequenceConfig = SequenceConfig()
    field_weights: FieldWeightConfig = FieldWeightConfig()
    graph: GraphConfig = GraphConfig()
    ease: EaseConfig = EaseConfig()
    vectors: VectorConfig = VectorConfig()
    item_features: ItemFeatureConfig = ItemFeatureConfig()
    # Answering a request, which training imitates.
    pooling: PoolingConfig = PoolingConfig()
    glances: GlanceConfig = GlanceConfig()
    retrieval: RetrievalConfig = RetrievalConfig()
    scoring: ScoringConfig = ScoringConfig()
    cold_start: ColdStartConfig = ColdStartConfig()
    # Training the networks, and choosing a method.
    folds: FoldConfig = FoldConfig()
    sampling: SamplingConfig = SamplingConfig()
    network: NetworkConfig = NetworkConfig()
    repeats: RepeatConfig = RepeatConfig()
    selection: SelectionConfig = SelectionConfig()
    # Seeds the splits. A made-up log may share a small seed, and its draws would then match ours.
    seed: int = 0x5EED_10C5
