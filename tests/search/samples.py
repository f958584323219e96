"""Small catalogs for search, and ways to ask them."""

import io

import numpy as np
import pandas as pd

import suchlike

FILMS = """id,title,year,cast,description
deception,Deception,2010,Ann Lee|Bo May,A thief plants an idea in a sleeping banker.
stellar,Circumstellar,2014,Will Stone|Bo May,Pilots leave a dying planet to find a new home.
stepfather,The Stepfather,1972,Tom Banks|Ann Lee,The head of a crime family hands over to his son.
oceanic,Oceanic,1997,Tom Banks|Bo May,Two lovers meet on a doomed liner.
labyrinth,Labyrinthine,2003,Ida Stone,A clerk is lost in the ministry's archive.
heron,Blue Heron,2001,Ida Stone|Bo May,A ranger counts the cost of a dam.
father,Father of Steps,1988,Ann Lee,A dance teacher raises three boys.
step,One Step More,1991,Bo May,A father learns to walk again.
spear,Agents of S.P.E.A.R.,2013,Ann Lee,Spies guard the world.
hunt,The Long Hunt,1980,Bo May,A tribe follows mammoths with bows and lances.
mueller,Herr Müller's Round,1976,Ida Stone,A postman's last day.
orchard59,Winter Orchard,1959,Ann Lee,A widow tends her trees.
orchard14,Winter Orchard,2014,Ann Lee,A widow tends her trees.
talking,Talking Tom,2020,Bo May,Tom the cat robs two banks and Tom gets away.
coach,The Coach,1966,Ida Stone,A sheriff holds a border town.
night,Night in Lisbon,1948,Ann Lee,A tram driver's last shift in the harbor.
fever,Fever Season,2011,Bo May,Doctors race an infection across a city.
breaking,Breaking Dawn,1974,Ida Stone,The brakes fail on a night train.
rebel,Rebel Without a Horse,1955,Ann Lee,A rider walks home.
"""

SHOP = """sku,title,brand,description
NOR.0707-60,Hose clamp,Norvik,Steel band for pipes.
NOR.0707-80,Hose reel,Norvik,Holds a garden hose.
KX4471,Ball valve,Birch,Brass stop for water.
KX4417,Gate valve,Birch,Iron stop for water.
7730051,Pipe cutter,Birch,Cuts copper tube.
A-1,Tin bucket,Birch,Holds sixteen litres.
A1,Zinc pail,Birch,Holds ten litres.
xm4,Norvik WH-1000XM4 Headphones,Norvik,Wireless with noise cancelling.
xm5,Norvik WH-1000XM5 Headphones,Norvik,Wireless with noise cancelling.
t1,Toner TN2420,Acme,Black laser cartridge.
t2,Toner TN2410,Acme,Black laser cartridge.
t3,Toner TN-3480,Acme,Black laser cartridge.
t4,Toner TN-3430,Acme,Black laser cartridge.
p1,Printer WF-M5799DWF,Acme,Mono office printer.
drink,Chocolate milk drink,Cedar,Sweet chocolate milk in a carton.
bar,Cocoa bar,Cedar,"A slab of smooth milk chocolate, wrapped in foil."
d1,Desk lamp,Cedar,Warm light for an office.
d2,Desk chair,Cedar,Swivel seat for an office.
d3,Desk fan,Cedar,Cool air for an office.
m1,Coir doormat,Birch,For muddy boots.
m2,Rubber bath mat,Birch,Grips the tub.
m3,Red door mat,Birch,Says welcome.
s1,Corner sofa,Cedar,Seats five.
b1,Water bottle with straw,Acme,Keeps drinks cold.
b2,Water bottle,Acme,Keeps drinks cold.
b3,Water bottle for school bags,Acme,No straw to clean.
l1,Tommy,The Who,A record.
l2,Help,The Beatles,A record.
k1,Kitchen knife,Acme,Sharp.
k2,Telephone pouch,Acme,Soft.
k3,Frying pan,Acme,Flat.
k4,Rain pants,Acme,Dry.
"""


def table(text):
    return pd.read_csv(io.StringIO(text), dtype={"id": str, "sku": str})


def by_words(items, events=None, **settings):
    """An index with vectors of one's own, which searches by words alone."""
    return suchlike.build(items, events, vectors=np.ones((len(items), 2)), **settings)


def build_shop():
    return by_words(table(SHOP), id="sku", title="title", tags="brand", text="description")


def ids(hits):
    return [hit.id for hit in hits]


def first(index, query):
    return next(iter(ids(index.search(query, k=1))), None)
