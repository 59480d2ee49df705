from dataclasses import field, replace

from nexus_tui.core.base.values import immutable


@immutable
class Price:
    cents: int
    note: str = field(default="", compare=False, repr=False)


@immutable
class Discount(Price):
    pass


def test_values_are_equal_by_their_class_and_the_fields_that_count():
    assert len({Price(1), Price(1, "net"), Price(2), Discount(1)}) == 3
    assert replace(Price(1), cents=2) == Price(2) != Discount(2)
    assert repr(Discount(1, "net")) == "Discount(cents=1)"
