"""The demo shop's source code, and the edits that the stand-in agent makes to it for each task."""

from typing import NamedTuple


class Edit(NamedTuple):
    path: str
    new: str
    old: str = ""
    """The text that `new` replaces. With none, `new` is added at the end of the file."""


FILES = {
    ".gitignore": ".nexus/\n__pycache__/\n",
    "README.md": "# Shop\n\nA small web shop, and a command line for its warehouse.\n",
    "shop/__init__.py": "",
    "shop/messages.py": '''\
"""What the sign-in page tells people."""

from urllib.parse import quote

HELP = "https://shop.example/help"


def wrong_password(attempts_left):
    return f"Try again ({attempts_left} left)."


def locked_out(minutes):
    return f"Wait {minutes} minutes."


def signed_out(name):
    link = f"{HELP}/{quote('sign-in')}"
    return f"{name}, your session has ended.", link
''',
    "shop/routes.py": '"""Which function answers which path."""\n\nROUTES = {}\nROUTES["/sign-in"] = "sign_in"\n',
    "tests/test_pages.py": """\
from shop import messages, routes


def test_the_sign_in_page_exists():
    assert "/sign-in" in routes.ROUTES


def test_people_are_called_by_name():
    assert "Ada" in messages.signed_out("Ada")[0]
""",
    "check.py": """\
import glob, runpy, sys

failed = 0
for path in sorted(glob.glob("tests/test_*.py")):
    for name, test in runpy.run_path(path).items():
        if name.startswith("test_"):
            try:
                test()
                print("ok", name)
            except AssertionError:
                failed += 1
                print("FAILED", name)
sys.exit(failed)
""",
}

_NOTES = """\
# Upgrade notes

Sign-in now uses tokens. What support will be asked:

1. **Must I sign in again?** You may have to, once.
2. **Has my password changed?** No.
3. **Does the warehouse CLI still work?** Yes.
4. **Is my basket kept?** Yes.
5. **Where do I get help?** On the sign-in page.
"""
_TOKENS = '''\
"""Signed tokens that expire."""

import hmac


def issue(key, user, expires):
    body = f"{user}:{expires}"
    return f"{body}:{hmac.digest(key, body.encode(), 'sha256').hex()}"


def verify(key, token, now):
    user, expires, _ = token.split(":")
    return hmac.compare_digest(token, issue(key, user, expires))
'''
_TOKEN_TEST = """\
from shop import tokens


def test_an_expired_token_is_refused():
    token = tokens.issue(b"key", "ada", 100)
    assert not tokens.verify(b"key", token, now=101)
"""
_SELLING = """\
import secrets

from shop import cards


def sell(cents):
    cards.add(code := secrets.token_hex(8), cents)
    return code
"""
_PAYING = """\
from shop import cards


def pay(code, cents):
    paid = min(cents, cards.BALANCES[code])
    cards.BALANCES[code] -= paid
    return cents - paid
"""
_PAYING_TEST = """\
from shop import cards, paying


def test_a_card_pays_no_more_than_it_holds():
    cards.add("gift", 500)
    assert (paying.pay("gift", 800), cards.BALANCES["gift"]) == (300, 0)
"""

EDITS = {
    "Write upgrade notes": (
        Edit("docs/upgrade.md", _NOTES),
        Edit("README.md", "\nUpgrading? Read [the notes](docs/upgrade.md).\n"),
        Edit("shop/messages.py", "quote('upgrade')", "quote('sign-in')"),
        Edit("shop/messages.py", "please sign in again", "your session has ended"),
    ),
    # The first attempt forgets the expiry, so its own test fails.
    "Issue and verify tokens": (Edit("shop/tokens.py", _TOKENS), Edit("tests/test_tokens.py", _TOKEN_TEST)),
    # These two run side by side and add to the same place, so the later one has a conflict.
    "Sign in from the CLI": (
        Edit("shop/device.py", 'def device_code(number):\n    return f"{number:06}"\n'),
        Edit("shop/routes.py", 'ROUTES["/device"] = "device_code"\n'),
    ),
    "Renew expiring tokens": (
        Edit("shop/renewal.py", "def is_due(expires, now):\n    return expires - now < 300\n"),
        Edit("shop/routes.py", 'ROUTES["/renew"] = "renew"\n'),
    ),
    "Keep gift cards": (
        Edit("shop/cards.py", "BALANCES = {}\n\n\ndef add(code, cents):\n    BALANCES[code] = cents\n"),
    ),
    "Sell a gift card": (Edit("shop/selling.py", _SELLING),),
    "Pay with a gift card": (Edit("shop/paying.py", _PAYING), Edit("tests/test_paying.py", _PAYING_TEST)),
    "Release behind a flag": (Edit("shop/flags.py", "TOKEN_SIGN_IN = False\n"),),
}
AFTER_A_FAILED_CHECK = {
    "Issue and verify tokens": (
        Edit(
            "shop/tokens.py",
            "    if int(expires) < now:\n        return False\n    return hmac.c",
            "    return hmac.c",
        ),
    )
}
