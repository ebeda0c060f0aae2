import pytest

from core.errors import Problem
from tests.core.tables.support import opened, workbook


def numbers(data):
    with opened(data) as table:
        return [table.number(row, 0) for row in table]


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        ("a,b\n1.234,x\n1e-3,x\n\u22122,x\n３,x", [1.234, 0.001, -2, 3]),
        ("a;b\n1,071;x\n1,065;x", [1.071, 1.065]),
        ("a\tb\n1,071\tx\n0,99\tx", [1.071, 0.99]),
        ("a;b\n1.200;0,5\n950;0,4", [1200, 950]),
        ("a;b\n1.200;0.5\n950;0.4", [1.2, 950]),
        ('a,b\n"1,200",0.5\n"1,234.5",0.4', [1200, 1234.5]),
        ("a;b\n1.234,5;x\n1\u00a0234,5;x\n1'000'000;x", [1234.5, 1234.5, 1e6]),
        ('a,b\n1.234,"1,2"\n2.345,"1,3"', [1.234, 2.345]),
        ("a;b\n1.200 ;0,5\n1.300 ;0,4", [1200, 1300]),
        ("a\n1,5\n1,4", [1.5, 1.4]),
        ("a,b\n1,x\nNA,x\n.,x\nNaN,x\n,x", [1, None, None, None, None]),
        (workbook(s=[["a", "b"], [1.234, "0,5"], ["1.200", "0,4"]]), [1.234, 1200]),
    ],
)
def test_numbers_are_read_in_the_files_own_convention(data, expected):
    assert numbers(data) == expected


def test_a_multiple_choice_column_does_not_turn_later_decimals_into_thousands():
    assert numbers("a,b\n" + '1,"1,2"\n' * 500 + '1.234,"1,3"')[-1] == 1.234


@pytest.mark.parametrize(
    "data",
    [
        'a,b\n"1,200",x',
        "a\tb\n1,200\tx\n0.5\tx\n0,5\tx",
        workbook(s=[["a", "b"], ["1,200", 0.5]]),
    ],
)
def test_a_number_that_could_be_either_is_refused(data):
    with pytest.raises(Problem, match="Row 2, column 'a': the value could be a decimal or thou"):
        numbers(data)


@pytest.mark.parametrize("cell", ["secret", "inf", "1e999", "1_000", "1.2.3", "#DIV/0!", "12 kg"])
def test_what_is_not_a_number_is_refused_by_its_place(cell):
    with pytest.raises(Problem, match=r"^Row 3, column 'a': the value is not a number\.$"):
        numbers(f"a,b\n1,x\n{cell},x")
