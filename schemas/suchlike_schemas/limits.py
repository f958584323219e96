"""The stated limits on requests. Past one, the request is refused at once."""

BODY_BYTES = 32 * 1024 * 1024
K = 1_000  # results on one page
PAGING_DEPTH = 1_000  # results on all the pages of one query
ID_LIST = 100_000  # ids in `among` or `exclude`
ID_LENGTH = 1_000  # characters
HISTORY = 10_000  # ids in `likes` or `dislikes`
QUERY_LENGTH = 10_000  # characters of search text
VECTOR_WIDTH = 16_384  # dimensions
FILTER_LENGTH = 50_000  # characters
FILTER_DEPTH = 32  # levels of nesting
FILTER_TESTS = 200  # conditions in one filter
OFFSET = 10_000  # results that a search skips
FACETS = 20  # fields in `facets`
FACET_VALUES = 100  # that one facet lists
BOOSTS = 20
PINS = 100
BATCH_QUERIES = 100
BATCH_EVENTS = 10_000
BATCH_ITEMS = 1_000

# On what is saved
SCENARIOS = 1_000
SCENARIO_BYTES = 1024 * 1024  # of one scenario, as JSON
VARIANTS = 10
SYNONYM_GROUPS = 10_000
SYNONYMS_PER_GROUP = 50
SYNONYM_LENGTH = 100  # characters
IDS_PER_PERSON = 1_000  # that merges may join
ROUND_PEOPLE = 1_000_000  # told apart in one round of a scenario; later lists are only counted

# With a public key, on one request or batch
PUBLIC_BODY_BYTES = 1024 * 1024
PUBLIC_WORK = 200  # units, each at worst about a millisecond at 100,000 items
PUBLIC_ANSWER_BYTES = 8 * 1024 * 1024  # of the results' fields
PUBLIC_WORD_PLACES = 4_000_000  # the occurrences of words that its searches read

# On catalogs and logs, and on the items of a live write
CELL_LENGTH = 1_000_000  # characters
COLUMNS = 2_000
NESTING = 16  # levels of objects and lists
SPARSENESS = 100  # cells for each one that is filled, once a table has 20 million
