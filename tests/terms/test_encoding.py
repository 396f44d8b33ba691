import gc
import weakref
from dataclasses import dataclass

import pandas as pd

import swjm_core as sw
from swjm_core.terms.encoding import Encoding, encoding_of, learn_encoding
from swjm_core.terms.groups import TermGroup
from swjm_core.terms.inputs import Category, Flag, Measurement

FRAME = pd.DataFrame({"age": [50.0, 70.0, None], "smoker": [0, 1, 1], "ward": ["B", "A", "C"]})


@dataclass(frozen=True)
class Products(TermGroup):
    pair: tuple

    @property
    def inputs(self):
        return self.pair

    @property
    def terms(self):
        return ["product", "squared product"]

    def columns(self, frame):
        first, second = (own.read(frame[own.name]) for own in self.pair)
        yield from (first * second, (first * second) ** 2)


def test_each_column_becomes_its_kind_of_input_and_its_terms():
    encoding = learn_encoding(FRAME)
    assert [type(own) for own in encoding.inputs] == [Measurement, Flag, Category]
    assert encoding.terms == ["age", "smoker", "ward=B", "ward=C"]
    assert encoding.encode(FRAME).tolist() == [[50, 0, 1, 0], [70, 1, 0, 0], [60, 1, 0, 1]]


def test_a_group_may_have_several_terms_and_several_inputs():
    plain = learn_encoding(FRAME)
    encoding = Encoding((*plain.groups, Products((plain["age"], plain["smoker"]))))
    assert encoding.inputs == plain.inputs and encoding.owner.tolist() == [0, 1, 2, 2, 3, 3]
    alone = encoding.only(["age x smoker"])
    assert [own.name for own in alone.inputs] == ["age", "smoker"]
    assert alone.encode(FRAME).tolist() == [[0, 0], [70, 4900], [60, 3600]]


def test_a_remembered_encoding_does_not_keep_its_cohort_alive():
    cohort = sw.load_cohort(sw.generate_data(n=50).data)
    assert encoding_of(cohort) is encoding_of(cohort)
    watched = weakref.ref(cohort)
    del cohort
    gc.collect()
    assert watched() is None
