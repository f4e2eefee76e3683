"""A small generated site, and short recipes, for the tests of learning."""

from functools import cache

from flocate.evaluation import measure
from flocate.generated import Building, Size
from flocate.learning import recipe, surveyors
from flocate.learning.local import LocalFleet

SIZE = Size(floors=2, rooms_per_side=3, aps=24, scans=1200, surveyors=4)


@cache
def building():
    return Building(1, SIZE)


@cache
def survey():
    return building().survey()


@cache
def checks():
    return building().spot_checks(200)


def fleet(scans=None, kind=LocalFleet, **options):
    return kind(surveyors.split(scans or survey()), **options)


def short(name="default", **changes):
    return recipe.load(name, **{"rounds": 8, "rehearsals": 100} | changes)


def accuracy(model, scans=None):
    locator, scans = model.locator(), scans or checks()
    return measure(scans, [locator.locate(scan.rss, scan.bands) for scan in scans])


class Recording(LocalFleet):
    """Keeps every question, and lets `tamper` change each total."""

    def __init__(self, *args, **options):
        super().__init__(*args, **options)
        self.questions, self.tamper = [], lambda question, total: None

    def ask(self, question, *args):
        self.questions.append(question)
        totals = super().ask(question, *args)
        for total in totals:
            self.tamper(question, total)
        return totals

    def asked(self, kind):
        return [question for question in self.questions if question.kind == kind]
