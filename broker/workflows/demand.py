"""Joining the backlog to the feedback: who asks for each item, and which themes nothing answers."""

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from statistics import median

from broker.planning.ranking import Demand, UnplannedTheme
from broker.product.census import item_facts
from broker.product.links import theme_links
from broker.product.plans import BacklogItem
from broker.product.themes import all_themes, theme_id_of
from broker.triage.census import take_census
from broker.triage.wants import find_wants

# Where this share of a theme matches a backlog item, and this many items, the rest is the same want in other
# words. Chosen on the sample.
THEME_SHARE, THEME_ITEMS = 0.4, 3
# More than this many unanswered themes is a list of all the themes.
LISTED_THEMES = 10


class Demands:
    def __init__(self, db: sqlite3.Connection, backlog: Sequence[BacklogItem]) -> None:
        self._db, self._census = db, take_census(db)
        self._id_of = {facts.number: facts.id for facts in item_facts(db)}
        self._themes_of = defaultdict(list)
        for theme, members in self._census.members.items():
            for number in members:
                self._themes_of[number].append(theme)
        links, wants = theme_links(db), find_wants(db, backlog)
        number_of = {item_id: number for number, item_id in self._id_of.items()}
        self.by_meaning = wants.by_meaning
        self.by_item = {
            item.id: self._demand(
                [number_of[one] for one in wants.matches.get(item.id, [])], links.get(item.id, {})
            )
            for item in backlog
        }
        self._answered = {
            theme_id
            for item in backlog
            if item.status != "cancelled"
            for theme_id in self.by_item[item.id].theme_ids
        }

    def unplanned_themes(self) -> list[UnplannedTheme]:
        """The problems, at least as large as the median theme, that no backlog item answers."""
        themes = [sized for sized in all_themes(self._db) if not sized.muted]
        large = median([sized.size for sized in themes] or [0])
        return [
            UnplannedTheme(
                theme_id=sized.theme.id,
                label=sized.theme.label,
                size=sized.size,
                customers=self._counted(self._census.members[sized.theme.number], [], False).customers,
            )
            for sized in themes
            if sized.size >= large and sized.theme.kind == "problem" and sized.theme.id not in self._answered
        ][:LISTED_THEMES]

    def _demand(self, guessed: Sequence[int], links: Mapping[int, bool]) -> Demand:
        members = self._census.members
        linked = [theme for theme, stands in links.items() if stands and theme in members]
        if linked:
            themes = linked
            guessed = [one for one in guessed if not set(linked).isdisjoint(self._themes_of[one])]
        else:
            guessed = [one for one in guessed if links.keys().isdisjoint(self._themes_of[one])]
            votes = Counter(theme for one in guessed for theme in self._themes_of[one])
            themes = [
                theme
                for theme, count in votes.most_common()
                if count >= max(min(THEME_ITEMS, len(members[theme])), THEME_SHARE * len(members[theme]))
            ]
        rest = (number for theme in themes for number in sorted(members[theme]))
        return self._counted(dict.fromkeys([*guessed, *rest]), themes, bool(linked))

    def _counted(self, numbers: Collection[int], themes: Sequence[int], confirmed: bool) -> Demand:
        items = Counter(self._census.voice_of[number].customer for number in numbers)
        churned = [customer.churned for customer in items if customer]
        return Demand(
            feedback_ids=[self._id_of[number] for number in numbers],
            customers=churned.count(False),
            churned_customers=churned.count(True),
            anonymous_items=items[None],
            theme_ids=list(map(theme_id_of, themes)),
            confirmed=confirmed,
        )
