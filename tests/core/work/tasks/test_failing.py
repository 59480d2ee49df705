import pytest

from nexus_tui.core.work.tasks.failing import fails_alike, what_failed


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ("FAILED tests/a.py::test_sum - assert 1 == 2\n1 failed in 0.1s", "tests/a.py::test_sum"),
        ("\x1b[31mFAILED\x1b[0m a.py::test_x[a - b] - no\r\nERROR b.py\r\n", "a.py::test_x[a - b], b.py"),
        ("FAIL: test_sum (cart.Tests.test_sum)\nFAILED (failures=1)", "test_sum"),
        ("--- FAIL: TestSum (0.00s)\nFAIL\nFAIL\tshop\t0.1s", "TestSum"),
        ("test cart::sum ... FAILED\n---- cart::sum stdout ----\nerror: test failed", "cart::sum"),
        ("  ● Console\n  ● cart › adds up\nTests: 1 failed", "cart › adds up"),
        (" FAIL  a.test.ts > cart > adds up\n Duration 1s", "a.test.ts > cart > adds up"),
        ("✖ adds up (1.2ms)\n✖ failing tests:\nnpm error code 1", "adds up"),
        ("not ok 1 - later # TODO\nnot ok 2 - adds up\n1..2", "adds up"),
        ("rspec ./spec/cart_spec.rb:4 # Cart adds up\n", "./spec/cart_spec.rb:4"),
        ("[ERROR]   CartTest.addsUp:12 expected 2\n[ERROR] Re-run Maven", "CartTest.addsUp"),
        ("CartTest > addsUp() FAILED\nBUILD FAILED in 2s", "CartTest > addsUp()"),
        ("  Failed Shop.Cart.AddsUp [3 ms]\nFailed!", "Shop.Cart.AddsUp"),
        ("[  FAILED  ] 1 test, listed below:\n[  FAILED  ] Cart.AddsUp\n", "Cart.AddsUp"),
        ("".join(f"FAILED t{n}\n" for n in range(5)), "t0, t1, t2 and 2 more"),
        ("a.py:3: error: No such name\nFound 1 error", "a.py:3: error: No such name"),
        ("Traceback\n  import x\nSyntaxError: invalid syntax\nBye", "SyntaxError: invalid syntax"),
        ("conftest.py:3: in <module>\n    import x\nE   SyntaxError: no", "SyntaxError: no"),
        ("one\nThe cart is wrong\n\nmake: *** [test] Error 1", "The cart is wrong"),
        ("", ""),
    ],
)
def test_the_failing_test_is_named_and_not_the_last_line(output, expected):
    assert what_failed(output) == expected


@pytest.mark.parametrize(
    ("output", "earlier", "alike"),
    [
        ("FAILED a\n1 failed in 3s", "FAILED a\nFAILED b\n2 failed in 2s", True),
        ("FAILED t1\nFAILED t2", "FAILED t1", False),
        ("/pool/shop-1/run: no server after 31 ms", "/pool/check-2/run: no server after 8 ms", True),
        ("SyntaxError: invalid syntax", "FAILED a", False),
    ],
)
def test_a_failure_is_like_another_if_nothing_new_fails(output, earlier, alike):
    assert fails_alike(output, earlier) == alike
